// The WebSocket to `tractd ui`: messages by topic, requests with replies, and reconnection.

const RETRY_MS = 1000;
const LOST = "the page has lost its connection; check that tractd is still running";

export class Link {
  #socket;
  #listeners = new Map();
  #waiting = new Map();
  #requests = 0;

  constructor() {
    this.on("progress", ({ id, share }) => this.#waiting.get(id)?.onProgress?.(share));
    this.on("reply", (reply) => this.#settle(reply));
  }

  /** Besides the server's topics there are "connected" and "disconnected". */
  on(topic, listener) {
    this.#listeners.set(topic, [...(this.#listeners.get(topic) ?? []), listener]);
  }

  connect() {
    this.#socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
    this.#socket.onopen = () => this.#deliver({ topic: "connected" });
    this.#socket.onmessage = ({ data }) => {
      this.#socket.send(""); // asks for more
      for (const message of JSON.parse(data)) this.#deliver(message);
    };
    this.#socket.onclose = () => {
      for (const id of this.#waiting.keys()) this.#settle({ id, error: LOST });
      this.#deliver({ topic: "disconnected" });
      setTimeout(() => this.connect(), RETRY_MS);
    };
  }

  /** The result of one of the requests in `handlers.py` or `practice/requests.py`. A refusal is thrown. */
  ask(request, onProgress) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(new Error(LOST));
    const id = ++this.#requests;
    this.#socket.send(JSON.stringify({ id, request }));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject, onProgress }));
  }

  /** A request with no id in its reply could not be read, which the server says at once. */
  #settle({ id = this.#requests, result, error }) {
    const request = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) request?.reject(new Error(error));
    else request?.resolve(result);
  }

  #deliver(message) {
    for (const listener of this.#listeners.get(message.topic) ?? []) listener(message);
  }
}
