// The upper parts of the head in section, of which only the soft palate moves. Millimetres, facing left, y down.

import { between, heading, loop, outline, plus } from "../curves.js";

/** Places along the model's grid, which runs from the root of the tongue to its tip. */
export const GRID = { vallecula: 2, epiglottis: 4, throatTop: 9, hardPalate: 17, gum: 23 };
export const LIP_FOLD = [-42.2, -28]; // where the upper lip meets the gum
export const VELUM_SEAL = [34.5, -27]; // where the raised soft palate meets the throat's wall

const NOSE_FLOOR = [[5, -38.2], [-15, -39], [-33, -39.4], [-44, -40.2]];
const NOSTRIL = [[-51, -39.6], [-57.2, -35.4]];
const NOSE_ROOF = [
  [-62.6, -37.4], [-61.4, -43.6], [-54, -52.6], [-44, -62.4], [-31, -68.6], [-14, -68.4], [0, -63.4], [11, -57.4],
  [23, -53], [31.6, -46], [34.8, -36], [35, -27],
];
const NASAL_PASSAGE = [
  [34.4, -27], [33.6, -36], [29.6, -44], [20, -47], [6, -44.6], [-20, -44.2], [-42, -45.2], [-55, -44.6], [-61.6, -38],
];
const PORT = [[16, -33], [34.4, -30], [34.4, -24], [20, -26]]; // covers the join of the nose and the throat
const CONCHAE = [
  [[-44, -49.6], [-34, -53], [-16, -53.4], [0, -50.6], [8, -47], [-6, -46.6], [-20, -46.2], [-35, -46.8]],
  [[-36, -58.6], [-27, -62.4], [-13, -61.6], [-2, -57.6], [3, -53.4], [-11, -55.6], [-26, -56.2]],
];
// The soft palate, from its underside round the uvula to its back.
const VELUM_RAISED = [
  [18.4, -24.9], [24, -22], [27.8, -17.6], [30.6, -14.6], [32.6, -16], [33.6, -21], [35, -27], [32.4, -33], [22, -35.8],
];
const VELUM_LOWERED = [
  [15, -23.6], [19, -18.4], [21.2, -12.4], [23, -8], [25.6, -8.8], [26, -15], [24.8, -22.6], [21, -29.6], [14, -35],
];
const UPPER_TOOTH = [
  [-42.4, -9.8], [-43.6, -12.4], [-43, -19], [-40.2, -26.4], [-36.6, -32], [-35.2, -31.4], [-35.2, -25],
  [-36, -18.6], [-38.6, -14.4], [-41, -10.6],
];
const SIDE_TEETH = [[-38.6, 7], [-31.2, 6.6], [-24.2, 6.6], [-17.2, 9.4], [-7.4, 8.8]]; // x and width
const VERTEBRAE = [-24, -6, 12, 30, 48, 66, 84]; // y
const EYE = [
  [[-42.4, -80.6], [-37.6, -78.8], [-31.6, -79], [-26.6, -81.2]],
  [[-26.6, -81.2], [-31.4, -78], [-37.8, -77.6], [-42.4, -80.6]],
];
const BROW = [
  [[-46.4, -92.8], [-39, -95], [-31, -94.6], [-23.6, -91]],
  [[-23.6, -91], [-31, -93], [-39, -93], [-46, -90.8]],
];

/** SVG paths by name. */
export function fixedParts({ wall }) {
  const vault = wall.slice(GRID.hardPalate, GRID.gum).map((point) => plus(point, heading([-10, 0], point), 2));
  return {
    nose: outline(NOSE_ROOF, [[22, -30], ...NOSE_FLOOR.slice(1), ...NOSTRIL], [[-61, -32]]),
    conchae: CONCHAE.map(loop).join(""),
    "nasal-passage": outline(NASAL_PASSAGE, [[-61, -32]], NOSTRIL.toReversed(), [[-44, -39]], [[5, -34]], [[20, -27]]),
    port: outline(...PORT.map((point) => [point])),
    "palate-bone": loop([
      [-40.2, -25], [-40.6, -32.6], [-43, -37.8], [-41.6, -38.4], [-33, -37.8], [-16, -37.4], [0, -36.8], [2.6, -35.8],
      [0, -34.8], ...vault, [-34.6, -21],
    ]),
    "upper-tooth": loop(UPPER_TOOTH),
    "side-teeth": SIDE_TEETH.map(sideTooth).join(""),
    spine: VERTEBRAE.map(vertebra).join(""),
    eye: outline(...EYE),
    brow: outline(...BROW),
  };
}

/** The hard and soft palate as one path, with the velum lowered by a share. */
export function palate({ roof }, lowered) {
  const velum = VELUM_RAISED.map((point, i) => between(point, VELUM_LOWERED[i], lowered));
  return outline(
    [[-37, -16.4], ...roof.slice(1, -2), ...velum, ...NOSE_FLOOR],
    [NOSE_FLOOR.at(-1), [-44.8, -38], [-42.6, -33.6], LIP_FOLD, [-43, -20]],
  );
}

function sideTooth([x, width]) {
  const crown = [[0, -13.4], [0.14, -17], [0.5, -18.4], [0.86, -17], [1, -13.4], [0.8, -10.6], [0.2, -10.6]];
  return loop(crown.map(([across, y]) => [x + across * width, y]));
}

function vertebra(y) {
  const x = 39.5 + 0.0009 * (y - 15) ** 2;
  return `M${x + 3},${y}h10q3,0 3,3q-1,4 0,8q0,3 -3,3h-10q-3,0 -3,-3q1,-4 0,-8q0,-3 3,-3Z`;
}
