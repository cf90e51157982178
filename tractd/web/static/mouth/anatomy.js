// The parts of the head in section that move, built around the model's tongue, lips and glottis.
// Millimetres, facing left, y down. A point's third number is how closely it follows the part that carries it.

import { between, eased, line, loop, outline, plus } from "../curves.js";
import { GRID, LIP_FOLD, VELUM_SEAL, palate } from "./head.js";

const PROFILE = [
  [-22, -140], [-40, -121], [-48, -104], [-50.2, -92.6], [-48.8, -83], [-52, -72.5], [-59.4, -61], [-66, -52],
  [-68.8, -45.6], [-66.8, -39.8], [-60.4, -36.2],
];
// Each lip is its skin, then its red, which turns inwards to the gum.
const UPPER_LIP = {
  skin: [[-55.4, -33, 0], [-54.8, -28.6, 0.25], [-55.8, -24, 0.7]],
  red: [
    [-57.4, -20.4, 1], [-56.6, -15.8, 1], [-52.6, -12.7, 1], [-47.6, -12.6, 0.95], [-44.8, -16, 0.55],
    [-43.8, -22, 0.15], [...LIP_FOLD, 0],
  ],
  border: [[-60, -21, 1], [-56.6, -20.4, 1], [-52.4, -18.2, 1], [-48.4, -18.4, 0.7], [-46, -23, 0.2], [-43, -30, 0]],
};
const LOWER_LIP = {
  skin: [[-52.4, 0.6, 0.8], [-50, 5.4, 0.45], [-50.4, 11.6, 0.15]],
  red: [
    [-55.2, -3.4, 1], [-55.8, -8, 1], [-52.8, -11.8, 1], [-47.6, -12.4, 0.95], [-43.6, -8.6, 0.7],
    [-41.8, -1, 0.3], [-40, 6, 0],
  ],
  border: [[-58, -2, 1], [-54.4, -3.2, 1], [-50.4, -5.6, 1], [-46.4, -5, 0.75], [-43.8, 1, 0.3], [-40.6, 8.4, 0]],
};
// The lower lip against the upper teeth, as in /f/.
const TUCKED_LIP = {
  skin: [[-49.4, 3.6], [-48.2, 8.4], [-49.4, 14.6]],
  red: [[-51, -1], [-50.4, -5.8], [-47, -9.6], [-42.4, -10.6], [-40.2, -7.8], [-40.2, 1.6], [-39, 9]],
  border: [[-55, 0], [-50.4, -1], [-46.8, -2.8], [-44, -2.4], [-42.4, 3], [-39.8, 11]],
};
const TUCKED_UPPER_LIFT_MM = 3.4; // which bares the upper teeth
const PRESS_MM = 0.7; // pressed lips flatten against each other
const CHIN = [[-51.6, 19], [-49.2, 27], [-41, 31.8], [-28, 34]];
const NECK = [[-16.6, 37.4, 0.7], [-8, 43.6, 0.55], [-3.2, 53, 0.3], [0, 66, 0.1], [2.6, 80, 0], [4, 140, 0]];

const LOWER_TOOTH = [
  [-40, -9.6], [-38.8, -9.2], [-36.8, -5], [-34.8, -0.4], [-34, 5], [-33.8, 10.6], [-35.2, 10.8], [-38, 4.6],
  [-40.2, -1.6], [-40.8, -6.5],
];
const LOWER_GUM = [[-40, 6], [-40.5, 2], [-40, -1], [-37, -1.6], [-34, -0.8], [-31.2, 4.6], [-28.6, 11], [-28.4, 15.4]];
const JAWBONE = [
  [-38.6, 3], [-35.4, 1.6], [-32.8, 5], [-30.2, 12], [-29.2, 19], [-31.4, 25], [-37, 27.2], [-42.6, 24.8], [-44, 19],
  [-40, 10.4],
];
const TONGUE_ANCHOR = [-31, 18];
const JAW_HINGE = [70, -32];
const HINGE_TO_TEETH_MM = 110;

const WINDPIPE_FRONT = [[8.6, 66], [11, 82], [13, 140]];
const WINDPIPE_BACK = [[28, 140], [26, 82], [23.6, 66]];
const GULLET = [[31.6, 40], [32, 55], [34, 78], [36, 140]];

// These lie behind other parts, or beyond the picture's edge.
const BEHIND_PALATE = [[0, -36], [22, -30]];
const BACK_OF_HEAD = [[300, 140], [300, -140]];
const AROUND_AIRWAY = [[2, 45], [9, 140], [40, 140], [40, -36], [-45, -33]];

const corners = (points) => points.map((point) => [point]);

/** SVG paths by name. */
export function movingParts(pose, tract) {
  const carry = carriers(pose);
  const { upper, lower } = lips(pose, carry);
  const leafLine = epiglottis(pose, tract.wall);
  const { front, back } = throat(pose, tract.wall, leafLine);
  const gum = LOWER_GUM.map(carry.jaw);
  const anchor = carry.jaw(TONGUE_ANCHOR);
  const corner = between(upper.red[3], lower.red[3], 0.5);
  const opening = [upper.red[2], plus(corner, [0.8, 0]), lower.red[2]];
  const lipFront = ({ red }) => between(red[1], red[2], 0.4);
  const upperFace = [...PROFILE, ...upper.skin, ...upper.red];
  const lowerFace = [...lower.red.toReversed(), ...lower.skin, ...CHIN.map(carry.jaw), ...NECK.map(carry.neck)];
  return {
    head: outline(upperFace, ...corners(BEHIND_PALATE), back.toReversed(), ...corners(BACK_OF_HEAD)),
    jaw: outline(lowerFace, front.toReversed(), [anchor], gum.toReversed()),
    "head-shade": line(upperFace.slice(0, -3)),
    "jaw-shade": line(lowerFace.slice(3)),
    cavity: outline(opening, ...corners([gum[0], anchor, ...AROUND_AIRWAY])),
    "far-lips": outline([lipFront(upper), plus(corner, [-1.8, 0]), lipFront(lower)], [lower.red[4]], [upper.red[4]]),
    "upper-red": outline(upper.border, [[-38, -8]], [[-70, -8]]),
    "lower-red": outline(lower.border, [[-34, -30]], [[-70, -20]]),
    "front-lining": line(front),
    "back-lining": line([...back, [34.2, -36]]) + line([tract.wall[GRID.epiglottis], ...GULLET]),
    palate: palate(tract, pose.velum),
    gum: outline([...gum, anchor], [carry.jaw([-38, 12])]),
    jawbone: loop(JAWBONE.map(carry.jaw)),
    "lower-tooth": loop(LOWER_TOOTH.map(carry.jaw)),
    epiglottis: leaf(leafLine),
    folds: folds(pose.glottis),
    ...tongueParts(pose, carry.jaw),
  };
}

/** Only the edges of the tongue and lips, to lay over another pose. */
export function targetEdges(pose) {
  const { upper, lower } = lips(pose, carriers(pose));
  const lipEdge = ({ red }) => line(red.slice(0, 4));
  return line([...pose.tongue.slice(GRID.epiglottis), ...pose.tip]) + lipEdge(upper) + lipEdge(lower);
}

/** Functions that move a point with the jaw, the neck or a lip. What the lower lip does not carry, the jaw does. */
function carriers({ jawDrop, upperLift, lowerDrop, pout, lipToTeeth, lipsPressed }) {
  const press = PRESS_MM * lipsPressed;
  const lift = upperLift + TUCKED_UPPER_LIFT_MM * lipToTeeth - press;
  const jaw = ([x, y, weight = 1]) => {
    const angle = (weight * jawDrop) / HINGE_TO_TEETH_MM;
    return [x + angle * (y - JAW_HINGE[1]), y - angle * (x - JAW_HINGE[0])];
  };
  return {
    jaw,
    neck: ([x, y, weight]) => plus([x, y], [0.4 * jawDrop, jawDrop], weight),
    upperLip: ([x, y, weight]) => plus([x, y], [-pout, -lift], weight),
    lowerLip: ([x, y, weight]) => between(jaw([x, y]), [x - pout + 0.15 * jawDrop, y + lowerDrop - press], weight),
  };
}

function lips({ lipToTeeth }, carry) {
  const moved = (lip, move) => {
    const part = (name) => lip[name].map((point, i) => move(point, name, i));
    return { skin: part("skin"), red: part("red"), border: part("border") };
  };
  const tuck = (point, name, i) => between(carry.lowerLip(point), TUCKED_LIP[name][i], lipToTeeth);
  return { upper: moved(UPPER_LIP, carry.upperLip), lower: moved(LOWER_LIP, tuck) };
}

/** The airway's front from the tongue downwards, and its back upwards to the soft palate. */
function throat({ tongue, glottis }, wall, leafLine) {
  const stalk = leafLine.slice(0, 3).reverse();
  const pharynx = [plus(wall[0], [0.6, 1]), ...wall.slice(1, GRID.throatTop), [34.3, -14], VELUM_SEAL];
  return {
    front: [plus(tongue[GRID.vallecula], [-3, -1]), ...stalk, glottis[0], ...WINDPIPE_FRONT],
    back: [...WINDPIPE_BACK, glottis[1], ...pharynx],
  };
}

function tongueParts(pose, onJaw) {
  const [surface, tip] = [pose.tongue.slice(GRID.vallecula), pose.tip];
  const [root, anchor, frenulum] = [surface[0], onJaw(TONGUE_ANCHOR), onJaw([-28.6, 13])];
  const hyoid = onJaw([-5 + 0.35 * root[0], 31.5 + 0.4 * (pose.glottis[0][1] - 50), 0.4]);
  const base = [anchor, plus(between(anchor, hyoid, 0.5), [0, 1.5]), plus(hyoid, [0, -1])];
  const gap = Math.max(0, frenulum[1] - tip.at(-1)[1]);
  const hollow = plus(between(tip.at(-1), frenulum, 0.5), [Math.min(4.4, 0.42 * gap), -0.05 * gap]);
  const edge = [...surface.slice(1), ...tip, hollow, frenulum];
  const fibreEnds = surface.slice(2, -3).filter((_, i) => i % 2 === 0);
  const chin = onJaw([-32, 21]);
  return {
    tongue: outline([...base, plus(root, [-1.6, 0.6]), ...edge]),
    "tongue-skin": line([plus(root, [0, 2]), ...edge]),
    fibres: fibreEnds.map((end) => fibre(anchor, end)).join(""),
    floor: line([chin, plus(between(chin, hyoid, 0.5), [0, 1.4]), plus(hyoid, [-1, 0.6])]),
    hyoid: loop([[-2.4, 0], [0, -1.4], [2.2, 1], [1.4, 4], [-1.4, 3.4]].map((point) => plus(hyoid, point))),
  };
}

function fibre(anchor, end) {
  const bend = plus(between(anchor, end, 0.5), [2, 2]);
  return line([between(anchor, bend, 0.3), bend, between(bend, end, 0.7)]);
}

/** The midline of the epiglottis, which rises from the larynx behind the tongue and never through the throat's wall. */
function epiglottis({ tongue, glottis }, wall) {
  const behind = (i, mm) => [Math.min(tongue[i][0] + mm, wall[i][0] - 1.8), tongue[i][1]];
  const [stalk, middle] = [plus(glottis[0], [-0.6, -3]), behind(GRID.vallecula, 0.8)];
  const bow = plus(between(stalk, middle, 0.5), [1, 0]);
  return eased([stalk, bow, middle, behind(GRID.vallecula + 1, 3), behind(GRID.epiglottis, 3)]);
}

function leaf(midline) {
  const halfWidths = [0.2, 1.1, 1.5, 1.3, 0.8];
  const side = (sign) => midline.map((point, i) => plus(point, [sign, 0], halfWidths[i]));
  return loop([...side(-1), plus(midline.at(-1), [0, -0.9]), ...side(1).reverse()]);
}

function folds([front, back]) {
  const middle = between(front, back, 0.5);
  return outline([front, plus(middle, [0, -1.5]), back], [back, plus(middle, [0, 1.7]), front]);
}
