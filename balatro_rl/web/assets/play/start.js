Object.assign(viewer.hooks, {
  player: () => game.session && player,
  verdict: (index) => review.verdict(index),
  chart: () => review.chart(),
  drawn: drawOffers,
});
byId("brand").href = "/";
addEventListener("pagehide", () => review.save());
if (viewer.story) {
  review.load(viewer.story);
  if (review.moves.length) drawCharts();
  viewer.draw();
} else {
  byId("viewer").classList.add("by-hand");
  game.open(Object.fromEntries(new URLSearchParams(location.search))).catch((error) => {
    document.body.prepend(make("main.sheet.notice", make("p", capital(error.message)), make("a.button", { href: "/" }, "Back")));
  });
}
