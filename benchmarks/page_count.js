// The frames that the page draws in a second, and the percentage of them with a contact or a flow of air.
async (seconds) => {
  const signs = [...document.querySelectorAll('#side [id$="-contact"], #side [id$="-air"], #side-friction')];
  const began = await new Promise(requestAnimationFrame);
  let [now, frames, consonants] = [began, 0, 0];
  while (now - began < 1000 * seconds) {
    now = await new Promise(requestAnimationFrame);
    frames++;
    consonants += signs.some((sign) => sign.getAttribute("opacity") > 0.5);
  }
  return [(1000 * frames) / (now - began), (100 * consonants) / frames];
}
