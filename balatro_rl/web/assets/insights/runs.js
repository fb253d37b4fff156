// How the agent's runs grow, and what ends them.

const GROWTH = { money: "Money", best_level: "Highest hand level", deck_size: "Cards in the deck", improved_cards: "Improved cards" };
const MOST_BARS = 10;
const FEWEST_MEETINGS = 10;

function growthChart([name, title]) {
  const values = FOUND.growth.map((row) => row[name]);
  const antes = FOUND.growth.map((row) => row.ante);
  const [first, last] = [Math.min(...antes), Math.max(...antes)];
  const low = Math.floor(Math.min(...values));
  const step = Math.max(1, Math.ceil((Math.max(...values) - low) / 4));
  const plot = new Plot(280, 190, [low, low + 4 * step]);
  plot.left = 30;
  const curves = [true, false].map((won) => {
    const curve = plot.curve(FOUND.growth.filter((row) => row.won === won).map((row) => [(row.ante - first) / (last - first || 1), row[name]]));
    curve.classList.add(won ? "wins" : "losses");
    return curve;
  });
  const ticks = [0, 1, 2, 3, 4].map((n) => low + n * step).map((value) => [value, name === "money" ? dollars(value) : figure(value)]);
  return make("div.sheet", make("h3", title), plot.draw(title, ticks, curves, plot.ends(`ante ${first}`, `ante ${last}`)));
}

// `rows` are [label, size, text].
function barChart(title, rows) {
  const largest = Math.max(...rows.map(([, size]) => size));
  const bars = rows.map(([label, size, text]) => [make("span", label), make("i", { "--share": size / largest }), make("small", text)]);
  return rows.length > 0 && make("div.sheet", make("h3", title), make("div.bars", bars));
}

function endingCharts() {
  if (!FOUND.endings.length) return make("p.sheet.quiet", "It lost no run.");
  const risks = FOUND.endings.filter(({ played }) => played >= FEWEST_MEETINGS).map(({ blind, lost, played }) => [blind, lost / played, `${figure(lost)} of ${figure(played)}`]);
  return [
    barChart("Runs lost, by ante", Object.entries(FOUND.lost_at_ante).map(([ante, lost]) => [`Ante ${ante}`, lost, figure(lost)])),
    barChart("Runs lost, by blind", FOUND.endings.slice(0, MOST_BARS).map(({ blind, lost }) => [blind, lost, figure(lost)])),
    barChart("The most dangerous blinds to meet", risks.sort((a, b) => b[1] - a[1]).slice(0, MOST_BARS)),
  ];
}
