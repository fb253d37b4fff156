// The training runs, each with its learning curve.

function learningCurve(run) {
  const highest = Math.max(0.1, Math.ceil(10 * Math.max(...run.curve.map((point) => point.win_rate))) / 10);
  const plot = new Plot(Math.min(520, innerWidth - 52), 120, [0, highest]);
  const points = run.curve.map((point) => [point.steps / (run.steps || 1), point.win_rate]);
  const [share, rate] = points.at(-1);
  return plot.draw(
    `The win rate of ${run.name} in its training games`,
    [0, highest / 2, highest].map((value) => [value, percent(value)]),
    plot.curve(points),
    make("svg:circle.latest", { cx: plot.x(share), cy: plot.y(rate), r: 3 }),
    plot.ends("0", `${compact(run.steps)} steps`),
  );
}

function runTile(run) {
  const rate = (share, ...words) => make("p", make("b", percent(share)), make("span.quiet", words));
  const bestGames = `${figure(run.best_games)} ${run.best_validated ? "validation" : "training"} games`;
  return make(
    "div.sheet.run",
    make("div.split", make("b.grow", run.name), run.seconds > 0 && make("small", `${figure(run.seconds)} s`), statusToken(run.status)),
    run.curve?.length > 0 ? learningCurve(run) : make("p.quiet", "No training game has ended."),
    run.win_rate_games > 0 && rate(run.win_rate, ` won of the last ${figure(run.win_rate_games)} training games`),
    run.best_games > 0 && rate(run.best_win_rate, run.best_validated ? ` won by the best policy, of ${bestGames}` : ` won at best, of ${bestGames}`),
  );
}

const runTiles = (runs) => (runs.length ? runs.map(runTile) : make("p.sheet.quiet", "No training runs in this folder."));
