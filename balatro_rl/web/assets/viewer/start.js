addEventListener("keydown", onKey);
addEventListener("resize", () => viewer.story && drawCharts());
addEventListener("hashchange", () => DATA.story && jumpTo(moveInAddress()));
// A clicked button would keep the focus, and take the space bar from autoplay.
byId("viewer").addEventListener("click", (click) => click.detail && click.target.closest("button")?.blur());
byId("back").onclick = () => jumpTo(viewer.index - 1);
byId("forward").onclick = () => jumpTo(viewer.index + 1, true);
byId("autoplay").onclick = () => viewer.toggle();
byId("slider").oninput = (input) => jumpTo(Number(input.target.value));
for (const event of ["pointerdown", "pointermove", "pointerup", "pointercancel", "keydown", "keyup", "blur"]) addEventListener(event, notePress);
byId("deck").onclose = () => byId("deck").open || document.body.append(byId("tip"));
if (DATA.story) {
  const move = moveInAddress();
  viewer.open(DATA.story, move);
  if (DATA.story.later_scenes) withLaterScenes(DATA.story).then((story) => viewer.open(story, move));
}
