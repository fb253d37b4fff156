addEventListener("keydown", onKey);
addEventListener("resize", () => viewer.story && drawCharts());
addEventListener("hashchange", () => DATA.story && jumpTo(moveInAddress()));
// A clicked button would keep the focus, and take the space bar from autoplay.
byId("viewer").addEventListener("click", (click) => click.detail && click.target.closest("button")?.blur());
byId("back").onclick = () => jumpTo(viewer.index - 1);
byId("forward").onclick = () => jumpTo(viewer.index + 1, true);
byId("autoplay").onclick = () => viewer.toggle();
byId("slider").oninput = (input) => jumpTo(Number(input.target.value));
if (DATA.story) viewer.open(DATA.story, moveInAddress());
