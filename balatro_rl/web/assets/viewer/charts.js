// The charts under the timeline: each round's score, and a figure for each move.

const CHART_HEIGHT = 150;

function scoreChart(rounds, width) {
  const powers = rounds.flatMap((round) => [round.chips, round.target]).map(Math.log10).filter(Number.isFinite);
  const low = Math.floor(Math.min(...powers) - 0.2);
  const high = Math.ceil(Math.max(...powers));
  const plot = new Plot(width, CHART_HEIGHT, [low, high]);
  const y = (score) => plot.y(Math.max(low, Math.min(high, Math.log10(score) || low)));
  const pitch = Math.min(60, (plot.right - plot.left) / rounds.length);
  const ticks = [];
  for (let power = low; power <= high; power += Math.ceil((high - low) / 5)) {
    ticks.push([power, power < 12 ? compact(10 ** power) : `1e${power}`]);
  }
  const column = (round, index) => {
    const x = plot.left + index * pitch;
    return make(
      "svg:g.column",
      { ...spanOf(round.first, round.last), flags: { short: round.chips < round.target }, onclick: () => jumpTo(round.lastPlay) },
      make("svg:title", `${roundName(round)}: ${standing(round)}`),
      make("svg:rect", { x: x + pitch * 0.18, width: pitch * 0.64, y: y(round.chips), height: plot.bottom - y(round.chips), rx: 2 }),
      round.target > 0 && make("svg:line", { x1: x + pitch * 0.05, x2: x + pitch * 0.95, y1: y(round.target), y2: y(round.target) }),
      round.ante !== rounds[index - 1]?.ante && make("svg:text", { x: x + pitch * 0.18, y: plot.height - 5 }, `A${figure(round.ante)}`),
    );
  };
  return plot.draw("Each round's score against its target", ticks, rounds.map(column));
}

// `points` and `dots` have an `index` and a `value`. `marks(plot, x)` may add shapes, where `x` places a move.
function moveChart({ title, points, dots = [], spell, marks }, width) {
  const values = [...points, ...dots].map((point) => point.value);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), spell === percent ? 1 : 0);
  const plot = new Plot(width, CHART_HEIGHT, [low, high]);
  const pitch = (plot.right - plot.left) / viewer.last;
  const chart = plot.draw(
    title,
    [low, (low + high) / 2, high].map((value) => [value, spell(value)]),
    plot.curve(points.map((point) => [point.index / viewer.last, point.value])),
    dots.map(({ index, value }) => make("svg:circle.dot", { cx: plot.x(index / viewer.last), cy: plot.y(value), r: 2 })),
    marks?.(plot, (index) => plot.x(index / viewer.last)),
    make("svg:line.cursor", { "--pitch": `${pitch}px`, x1: plot.left, x2: plot.left, y1: plot.top, y2: plot.bottom }),
    plot.ends("move 1", `${viewer.last}`),
  );
  chart.addEventListener("click", (click) => jumpTo(Math.round((click.clientX - chart.getBoundingClientRect().left - plot.left) / pitch)));
  return chart;
}

// The values that the agent noted as it played. If it noted both kinds, the network's are the line.
function notedValues(scenes) {
  const noted = scenes.map((scene, index) => ({ index, value: scene.value, kind: valueKind(scene) })).filter((point) => point.value !== undefined);
  const kind = noted.some((point) => point.kind === NETWORK_VALUE) ? NETWORK_VALUE : CHANCE_TO_CLEAR;
  const points = noted.filter((point) => point.kind === kind);
  const dots = noted.filter((point) => point.kind !== kind);
  const footer = make("small", kind.meaning, dots.length > 0 && " The dots are its chance to beat the blind, in rounds.");
  return noted.length > 1 && { ...kind, points, dots, footer };
}

function drawCharts() {
  const played = viewer.rounds.filter((round) => round.chips > 0);
  const byMove = viewer.hooks.chart() ?? notedValues(viewer.story.scenes);
  const scores = played.some((round) => Number.isFinite(round.chips)) &&
    make("section.sheet", { id: "scores" }, make("h3.split", "Score against target", make("span", make("i.legend"), "target")));
  const values = byMove && make("section.sheet", { id: "values" }, make("h3.split", byMove.title, byMove.legend));
  // A chart is drawn to the width that its section gets.
  fill(byId("charts"), scores, values);
  const widthOf = (section) => Math.max(200, section.firstChild.clientWidth);
  if (scores) scores.append(scoreChart(played, widthOf(scores)));
  if (values) values.append(moveChart(byMove, widthOf(values)), byMove.footer);
  markPlace(viewer.index);
}
