// The live page. Each part listens to the link for what it needs, and is drawn at the screen's rate.

import { Health } from "./health.js";
import { watchKeysAndClicks } from "./keys.js";
import { Link } from "./link.js";
import { People } from "./people/people.js";
import { Speakers } from "./people/speakers.js";
import { Overrides } from "./people/overrides.js";
import { Practice } from "./practice/practice.js";
import { Traces } from "./traces.js";

const model = await (await fetch("model.json")).json();
const link = new Link();
const practice = new Practice(link, model);
const parts = [new Health(link), new Speakers(link), practice, new Traces(link)];
new People(link, model.calibration, () => practice.stop()); // speech for an enrolment is no try
new Overrides(link);
watchKeysAndClicks();

// The daemon's messages say which kind of reference it runs: only the bundled one has measures.
link.on("articulation", ({ measures }) => document.body.classList.toggle("own-reference", !measures));
link.connect();

requestAnimationFrame(function draw(now) {
  requestAnimationFrame(draw);
  for (const part of parts) part.draw(now);
});
