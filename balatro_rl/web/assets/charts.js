// The timeline and the two charts.

const CHART = { height: 150, left: 46, right: 8, top: 10, bottom: 20 };
const LARGEST_DROPS = 3;

// One entry for each blind, played or skipped, with the shop after it.
function roundsOf(scenes) {
  const rounds = [];
  scenes.forEach(({ state, action }, index) => {
    const before = scenes[index - 1]?.action?.type;
    if (!index || before === "next_round" || before === "skip_blind") rounds.push({ first: index, ante: state.ante, blind: state.blind });
    const round = rounds.at(-1);
    round.last = index;
    if (action?.type === "skip_blind") round.skipped = true;
    if (action?.type === "play") {
      Object.assign(round, { target: asNumber(state.target), chips: asNumber(scenes[index + 1].state.chips), lastPlay: index });
    }
  });
  return rounds;
}

const roundName = (round) => `Ante ${figure(round.ante)}, ${round.blind ?? "a"} Blind`;
const spanOf = (first, last) => ({ "data-first": first, "data-last": last });

function drawTimeline(rounds, go) {
  const antes = [];
  for (const round of rounds) {
    if (!antes.length || antes.at(-1)[0].ante !== round.ante) antes.push([]);
    antes.at(-1).push(round);
  }
  const button = (round) =>
    make(
      "button",
      {
        ...spanOf(round.first, round.last),
        flags: { skipped: round.skipped },
        "data-blind": round.blind,
        title: roundName(round) + (round.skipped ? ", skipped" : ""),
        onclick: () => go(round.first),
      },
      round.blind ?? "Round",
    );
  fill(byId("timeline"), antes.map((ante) => make("div.ante", make("small", `Ante ${figure(ante[0].ante)}`), make("div", ante.map(button)))));
}

function plot(width, label, ticks, ...shapes) {
  const grid = ticks.map(([y, text]) => [
    make("svg:line.grid", { x1: CHART.left, x2: width - CHART.right, y1: y, y2: y }),
    make("svg:text", { x: CHART.left - 6, y: y + 4, "text-anchor": "end" }, text),
  ]);
  return make("svg:svg", { viewBox: `0 0 ${width} ${CHART.height}`, role: "img", "aria-label": label }, grid, shapes);
}

function heightScale(low, high) {
  const floor = CHART.height - CHART.bottom;
  return (value) => floor - ((value - low) / (high - low || 1)) * (floor - CHART.top);
}

function scoreChart(rounds, width, go) {
  const powers = rounds.flatMap((round) => [round.chips, round.target]).map(Math.log10).filter(Number.isFinite);
  const low = Math.floor(Math.min(...powers) - 0.2);
  const high = Math.ceil(Math.max(...powers));
  const scale = heightScale(low, high);
  const y = (score) => scale(Math.max(low, Math.min(high, Math.log10(score) || low)));
  const pitch = Math.min(60, (width - CHART.left - CHART.right) / rounds.length);
  const ticks = [];
  for (let power = low; power <= high; power += Math.ceil((high - low) / 5)) {
    ticks.push([scale(power), power < 12 ? (10 ** power).toLocaleString("en-US", { notation: "compact" }) : `1e${power}`]);
  }
  const column = (round, index) => {
    const x = CHART.left + index * pitch;
    return make(
      "svg:g.column",
      { ...spanOf(round.first, round.last), flags: { short: round.chips < round.target }, onclick: () => go(round.lastPlay) },
      make("svg:title", `${roundName(round)}: ${figure(round.chips)} of ${figure(round.target)}`),
      make("svg:rect", { x: x + pitch * 0.18, width: pitch * 0.64, y: y(round.chips), height: scale(low) - y(round.chips), rx: 2 }),
      round.target > 0 && make("svg:line", { x1: x + pitch * 0.05, x2: x + pitch * 0.95, y1: y(round.target), y2: y(round.target) }),
      round.ante !== rounds[index - 1]?.ante && make("svg:text", { x: x + pitch * 0.18, y: CHART.height - 5 }, `A${figure(round.ante)}`),
    );
  };
  return plot(width, "Each round's score against its target", ticks, rounds.map(column));
}

function valueChart(scenes, points, spell, width, go) {
  const values = points.map((point) => point.value);
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), spell === percent ? 1 : 0);
  const y = heightScale(low, high);
  const pitch = (width - CHART.left - CHART.right) / (scenes.length - 1 || 1);
  const x = (index) => CHART.left + index * pitch;
  const chart = plot(
    width,
    "The agent's value at each move",
    [low, (low + high) / 2, high].map((value) => [y(value), spell(value)]),
    make("svg:polyline.value", { points: points.map((point) => `${x(point.index)},${y(point.value)}`).join(" ") }),
    dropsOf(points).map((drop) => make("svg:circle.drop", { cx: x(drop.to.index), cy: y(drop.to.value), r: 4 })),
    make("svg:line.cursor", { "data-pitch": pitch, y1: CHART.top, y2: CHART.height - CHART.bottom }),
    make("svg:text", { x: CHART.left, y: CHART.height - 5 }, "move 1"),
    make("svg:text", { x: width - CHART.right, y: CHART.height - 5, "text-anchor": "end" }, `${scenes.length - 1}`),
  );
  chart.addEventListener("click", (click) => go(Math.round((click.clientX - chart.getBoundingClientRect().left - CHART.left) / pitch)));
  return chart;
}

// A drop leads to the move that caused it, or after a gap in the values to where it showed.
function dropsOf(points) {
  return points
    .slice(1)
    .map((to, place) => ({ from: points[place], to, size: points[place].value - to.value }))
    .filter((drop) => drop.size > 0)
    .sort((a, b) => b.size - a.size)
    .slice(0, LARGEST_DROPS)
    .map((drop) => ({ ...drop, index: drop.to.index === drop.from.index + 1 ? drop.from.index : drop.to.index }));
}

function drawCharts(scenes, rounds, go) {
  const played = rounds.filter((round) => round.chips > 0);
  const points = scenes.map((scene, index) => ({ index, value: scene.value })).filter((point) => point.value !== undefined);
  const isChance = scenes.some((scene) => scene.options?.[0]?.clear !== undefined);
  const spell = isChance ? percent : (value) => figure(value, 2);
  const jump = (drop) =>
    make("button.small", { onclick: () => go(drop.index) }, `Move ${drop.index + 1}: −${spell(drop.size)}`);
  const drops = dropsOf(points).map(jump);
  const scores = played.some((round) => Number.isFinite(round.chips)) &&
    make("section.sheet", { id: "scores" }, make("h3.split", "Score against target", make("span", make("i.legend"), "target")));
  const values = points.length > 1 &&
    make("section.sheet", { id: "values" }, make("h3", isChance ? "The agent's chance to beat the blind" : "The agent's value"));
  fill(byId("charts"), scores, values);
  const widthOf = (section) => Math.max(200, section.firstChild.clientWidth);
  if (scores) scores.append(scoreChart(played, widthOf(scores), go));
  if (values) values.append(valueChart(scenes, points, spell, widthOf(values), go));
  if (values && drops.length) values.append(make("div.drops", make("small", "Largest drops"), drops));
}

function markPlace(index) {
  for (const element of document.querySelectorAll("[data-first]")) {
    element.classList.toggle("current", index >= Number(element.dataset.first) && index <= Number(element.dataset.last));
  }
  const cursor = document.querySelector(".cursor");
  for (const end of cursor ? ["x1", "x2"] : []) cursor.setAttribute(end, CHART.left + index * cursor.dataset.pitch);
  const timeline = byId("timeline");
  const current = timeline.querySelector(".current");
  if (current) timeline.scrollLeft = current.offsetLeft - timeline.clientWidth / 2;
}
