// The lips from the front. Millimetres from where closed lips meet, y down. Only the right half is given.

import { clamp, line, loop, mix, outline } from "../curves.js";
import { Layers } from "./layers.js";

const LAYERS = [
  "face", "creases", "nostrils", "lips", "shine", "cavity",
  { cavity: ["tongue", "raised-tip", "lower-teeth", "dental-tip", "upper-teeth"] }, "shadow",
  "seam", "contact", "target-casing", "target",
];
const UPPER_TEETH = [0, 8, 14, 19, 23, 26.4]; // x of the gaps between them
const LOWER_TEETH = [0, 5.2, 10.6, 16, 21];
const BITE_Y = 2.7;
const TUCKED = { upperLift: 4, width: 27 }; // the opening when the lower lip is against the upper teeth
const TIP_ROOM_MM = 8; // the lower lip drops this far to show a tip between the teeth
const NOSE = [[0, -20.6], [4, -21.6], [9, -22.6], [14, -23.4], [16.4, -27], [14.6, -32]];
const BITE = [[0, BITE_Y - 0.3], [6, BITE_Y - 0.6], [11, BITE_Y - 1.6]];
const NOSTRIL = [[4.6, -23.4], [7.6, -25.4], [11.6, -24.6], [8.6, -23.2]];

const mirrored = (points) => points.map(([x, y]) => [-x, y]);
/** From the left end, through the middle, to the right end. */
const whole = (half) => [...mirrored(half.slice(1)).reverse(), ...half];
const bothSides = (draw, points) => draw(points) + draw(mirrored(points));

export class FrontView {
  #layers;

  constructor(picture) {
    this.#layers = new Layers(picture, LAYERS);
    this.#layers.set({
      face: "M-200,-200H200V200H-200Z",
      nostrils: bothSides(loop, NOSTRIL),
      "upper-teeth": teeth(UPPER_TEETH, BITE_Y, -1),
    });
  }

  draw(pose) {
    const { jawDrop, pout, tipRaised, tipToTeeth, lipToTeeth, lipsPressed } = pose;
    const { lips, opening, corners, top, bottom, shineY } = lipShapes(pose);
    const crest = Math.min(...pose.tongue.map(([, y]) => y));
    const tongueY = clamp(0.55 * (crest + 29) + 0.3 * jawDrop, -2, BITE_Y + jawDrop - 1.5);
    this.#layers.fade("shadow", clamp(pout - 0.7, 0, 0.85) * (1 - pose.friction)); // pouting lips let in little light
    this.#layers.fade("contact", Math.max(lipsPressed, lipToTeeth));
    this.#layers.set({
      lips,
      cavity: opening,
      shadow: opening,
      seam: opening + corners,
      shine: loop([[-7, shineY], [0, shineY - 0.9], [7, shineY], [0, shineY + 1.3]]),
      tongue: outline(whole([[0, tongueY + 0.4], [7, tongueY], [15, tongueY + 3], [19, tongueY + 10]]), [[0, 50]]),
      "raised-tip": raisedTip(mix(tongueY + 2, BITE_Y - 3, tipRaised)),
      "dental-tip": dentalTip(tipToTeeth),
      contact: lipsPressed > lipToTeeth ? line([[-15, 0], [15, 0]]) : line(whole(BITE)),
      "lower-teeth": teeth(LOWER_TEETH, BITE_Y + 0.5 + jawDrop, 1),
      creases:
        line(whole(NOSE)) +
        bothSides(line, [[3, -18], [4.2, Math.max(top - 2, -17)]]) +
        line(whole([[0, bottom + 5], [4, bottom + 5.2], [8, bottom + 6.2]])),
    });
  }

  aim(pose) {
    const edge = pose ? lipShapes(pose).lips : "";
    this.#layers.set({ "target-casing": edge, target: edge });
  }
}

/** The lips' outer edge and their opening. They thicken and draw in as they pout. */
function lipShapes(pose) {
  const { pout, lipToTeeth, tipToTeeth, lipsPressed } = pose;
  const upperLift = mix(pose.upperLift, TUCKED.upperLift, lipToTeeth);
  const lowerDrop = mix(Math.max(pose.lowerDrop, TIP_ROOM_MM * tipToTeeth), BITE_Y - 0.5, lipToTeeth);
  const [width, height] = [mix(pose.lipWidth, TUCKED.width, lipToTeeth), upperLift + lowerDrop];
  const round = clamp(pout / 4, 0, 1);
  const outer = clamp(width / 2 + 3, 23.5 - 1.5 * pout, 29);
  // The model's opening is an ellipse. Unrounded lips taper to their corners, so the same area reaches further out.
  const inner = Math.min(mix(0.7, 0.52, round) * width, outer - 1.5);
  const middle = (lowerDrop - upperLift) / 2;
  const cornerY = middle * mix(0.55, 1, round);
  const full = mix(0.62, 0.7, round);
  const arch = (y, reach) => whole([[0, y], [0.62 * reach, mix(cornerY, y, full + 0.08)], [reach, cornerY]]);
  const top = -upperLift - 7 - 0.3 * pout + 2.4 * lipsPressed; // pressed or tucked lips roll in, and show less red
  const bottom = lowerDrop + 9.4 + 0.15 * pout - 3 * Math.max(lipsPressed, lipToTeeth);
  const bow = whole([[0, top + 1.3], [4.6, top], [0.62 * outer, mix(cornerY, top, full)], [outer, cornerY]]);
  const [upper, lower] = [arch(-upperLift, inner), arch(lowerDrop, inner).reverse()];
  return {
    lips: outline(bow, arch(bottom, outer).reverse()),
    opening: round > 0.5 && height > 1 ? loop([...upper, ...lower.slice(1, -1)]) : outline(upper, lower),
    corners: bothSides(line, [[inner, cornerY], [mix(inner, outer, 0.6), cornerY + 0.25], [outer - 0.4, cornerY]]),
    top,
    bottom,
    shineY: mix(lowerDrop, bottom, 0.42),
  };
}

/** The underside of a tip that reaches up to `y`. */
function raisedTip(y) {
  const frenulum = line([[0, y + 4], [0, y + 16]]);
  return outline(whole([[0, y], [4.6, y + 1.4], [7.4, y + 7], [11, y + 16]]), [[0, 50]]) + frenulum;
}

/** The tip as it comes out from under the upper teeth. */
function dentalTip(share) {
  const edge = BITE_Y - 1 + 6.6 * share;
  return share ? outline(whole([[0, edge], [6.4, edge - 0.9], [11.4, BITE_Y - 1]])) : "";
}

/** A row of teeth whose edges are at `y`, and whose roots go down (1) or up (-1). */
function teeth(gaps, y, rootward) {
  const tooth = (right, i) => {
    const [left, edge, root] = [gaps[i], y - 0.002 * right ** 2, y + 20 * rootward];
    const shoulder = edge + 1.2 * rootward;
    const draw = (side) => `M${side * left},${root}V${shoulder}q0,${-1.2 * rootward} ${side},${-1.2 * rootward}`
      + `H${side * (right - 1)}q${side},0 ${side},${1.2 * rootward}V${root}Z`;
    return draw(1) + draw(-1);
  };
  return gaps.slice(1).map(tooth).join("");
}
