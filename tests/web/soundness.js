// Run in the page: what is wrong with the side view of each of these poses.
async ({ tract, cases }) => {
  const { movingParts } = await import("./mouth/anatomy.js");
  const { fixedParts } = await import("./mouth/head.js");
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const grid = (xs, ys) => xs.flatMap((x) => ys.map((y) => [x, y]));
  const range = (from, to, step) => Array.from({ length: (to - from) / step }, (_, i) => from + i * step);
  const inside = [...grid(range(-40, 50, 2), range(-50, 20, 2)), ...grid(range(5, 50, 1), range(20, 70, 1))];
  const mouth = grid(range(-58, 36, 0.5), range(-36, -4, 0.5));

  return cases.flatMap(({ name, pose, touching }) => {
    const parts = { ...fixedParts(tract), ...movingParts(pose, tract) };
    const paths = Object.fromEntries(Object.entries(parts).map(([part, d]) => [part, new Path2D(d)]));
    const within = (names, [x, y]) => names.some((part) => canvas.isPointInPath(paths[part], x, y));
    const overlap = (one, other, points = mouth) =>
      points.some((point) => within([one], point) && within([other], point));
    const meet = {
      lips: () => overlap("head", "jaw"),
      "lip and teeth": () => overlap("upper-tooth", "jaw"),
      "tongue and teeth": () => overlap("upper-tooth", "tongue"),
      "tongue and ridge": () => overlap("palate", "tongue", mouth.filter(([x]) => x < -24)),
      "tongue and palate": () => overlap("palate", "tongue", mouth.filter(([x]) => x > -10)),
      "velum and throat": () => within(["palate"], [33.5, -26]),
    };
    const faults = {
      "not a number": Object.values(parts).some((d) => d.includes("NaN")),
      "a hole in the head": inside.some((point) => !within(["cavity", "head", "jaw", "tongue"], point)),
      "the neck is open": grid([3], range(50, 70, 1)).some((point) => !within(["jaw"], point)),
      "the tongue is outside the mouth": grid([-52], range(-30, 30, 1)).some((point) => within(["tongue"], point)),
    };
    for (const pair of touching ? Object.keys(meet) : []) faults[pair] = meet[pair]() !== touching.includes(pair);
    return Object.keys(faults).filter((fault) => faults[fault]).map((fault) => `${name}: ${fault}`);
  });
}
