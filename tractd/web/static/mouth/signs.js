// What a textbook adds to the side view: where the parts touch, where the air goes, and whether the voice is on.

import { arrow, between, line, plus } from "../curves.js";

const LIP_CONTACT = [[-54.6, -12.5], [-46.6, -12.5]];
const TEETH_CONTACT = [[-44.2, -10.5], [-42.4, -9.7], [-40.4, -10.5]];
const NASAL_AIR = [
  [30, 6], [30.4, -12], [29.6, -27], [23, -39], [6, -42], [-20, -41.6], [-42, -42.6], [-54, -41], [-64, -31],
];
const LATERAL_AIR = [[2, -25], [-12, -19], [-24, -11], [-36, -7.5], [-50, -8.5], [-64, -9]];
const WAVE = [0, 1, 0, -1, 0, 1, 0, -1, 0];

/** Each sign's path, and its opacity. */
export function signs(pose) {
  const pressed = LIP_CONTACT.map((point) => plus(point, [-pose.pout, 0]));
  return {
    "tip-contact": [line(pose.tipTouch), pose.tipContact],
    "back-contact": [line(pose.backTouch), pose.backContact],
    "lip-contact": [line(pressed), pose.lipsPressed],
    "teeth-contact": [line(TEETH_CONTACT), Math.max(pose.lipToTeeth, pose.tipToTeeth)],
    "nasal-air": [arrow(NASAL_AIR), pose.nasalAir],
    "lateral-air": [arrow(LATERAL_AIR), pose.lateralAir],
    friction: [friction(pose), pose.friction],
  };
}

/** Three ripples that fan out from the lips. */
function friction({ pout, upperLift, lowerDrop }) {
  const start = [-60 - pout, -11.5 + (lowerDrop - upperLift) / 2];
  const ripple = (slope) => line(WAVE.map((up, i) => plus(start, [-1.5 * i, (5 + 1.5 * i) * slope + 0.55 * up])));
  return [-0.36, 0, 0.36].map(ripple).join("");
}

/** A zigzag across the glottis. */
export function voicing({ glottis }) {
  return line(...WAVE.map((up, i) => [plus(between(...glottis, (i + 1) / (WAVE.length + 1)), [0, 2 * up - 5])]));
}
