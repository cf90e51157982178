// Run before the page's own scripts. It keeps what the server sends, and later replays it on a clock of its own, a
// sixtieth of a second for each frame drawn. So a frame has the same work to do however busy the machine is.
(() => {
  const [RealSocket, realFrame] = [WebSocket, requestAnimationFrame];
  const FRAME_MS = 1000 / 60;
  let [clock, waiting, socket, recorded] = [0, [], null, []];

  performance.now = () => clock;
  window.requestAnimationFrame = (draw) => waiting.push(draw);
  window.WebSocket = class {
    static OPEN = RealSocket.OPEN;
    constructor(address) {
      socket = Object.assign(this, { address });
    }
    send() {}
  };

  /** Keep the server's messages, from the first speech until this many `articulation` frames later. */
  window.record = (frames) =>
    new Promise((resolve) => {
      const real = new RealSocket(socket.address);
      real.onmessage = ({ data }) => {
        real.send("");
        for (const message of JSON.parse(data)) {
          if (frames > 0 && (recorded.length || message.state === "tracked")) recorded.push(message);
          if (recorded.length && message.topic === "articulation") frames--;
        }
        if (frames <= 0) resolve(real.close());
      };
    });

  /** Cut the messages into one array for each of this many frames. */
  window.divide = (frames) => {
    const at = (i) => Math.round((i * recorded.length) / frames);
    recorded = Array.from({ length: frames }, (_, i) => JSON.stringify(recorded.slice(at(i), at(i + 1))));
  };

  window.replay = async (frames) => {
    for (const data of recorded.splice(0, frames)) {
      await new Promise(realFrame);
      clock += FRAME_MS;
      socket.onmessage({ data });
      for (const draw of waiting.splice(0)) draw(clock);
    }
  };
})();
