// Numbers, points [x, y], and smooth SVG paths through them.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const mix = (from, to, share) => from + (to - from) * share;
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const plus = ([x, y], [dx, dy], times = 1) => [x + dx * times, y + dy * times];
export const between = (from, to, share) => [mix(from[0], to[0], share), mix(from[1], to[1], share)];
export const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** The same mix of two numbers, or of two arrays or objects of them, however nested. */
export function blend(from, to, share) {
  if (typeof to === "number") return mix(from, to, share);
  if (Array.isArray(to)) return to.map((value, i) => blend(from[i], value, share));
  return Object.fromEntries(Object.entries(to).map(([name, value]) => [name, blend(from[name], value, share)]));
}

export function heading(from, to) {
  const length = distance(from, to) || 1;
  return [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
}

/** The points with their kinks eased. The ends stay. */
export function eased(points) {
  return points.map((point, i) =>
    points[i - 1] && points[i + 1] ? between(point, between(points[i - 1], points[i + 1], 0.5), 0.5) : point,
  );
}

/** A path that is smooth within each run of points, with a corner where one run meets the next. */
export function line(...runs) {
  return runs.map((run, i) => `${i ? "L" : "M"}${written(run[0])}${arcs([run[0], ...run, run.at(-1)])}`).join("");
}

export const outline = (...runs) => `${line(...runs)}Z`;

/** A closed path with no corner. */
export const loop = (points) => `M${written(points[0])}${arcs([points.at(-1), ...points, points[0], points[1]])}Z`;

/** A smooth line with an open arrowhead at its end. */
export function arrow(points, headMm = 2.6) {
  const [end, [dx, dy]] = [points.at(-1), heading(points.at(-1), points.at(-2))];
  const barb = (side) => plus(end, [dx - 0.6 * side * dy, dy + 0.6 * side * dx], headMm);
  return line(points) + line([barb(1)], [end], [barb(-1)]);
}

/** Bézier arcs through all but the first and last points. Handles grow with their arc, so short arcs never kink. */
function arcs(points) {
  const tangent = (i) => {
    const [before, here, after] = points.slice(i - 1, i + 2);
    const [back, on] = [distance(before, here), distance(here, after)];
    return heading([0, 0], between(heading(before, here), heading(here, after), back && on ? back / (back + on) : 0.5));
  };
  let path = "";
  for (let i = 1; i < points.length - 2; i++) {
    const [from, to] = [points[i], points[i + 1]];
    const reach = 0.35 * distance(from, to);
    path += `C${[plus(from, tangent(i), reach), plus(to, tangent(i + 1), -reach), to].map(written).join(" ")}`;
  }
  return path;
}

const written = ([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`;
