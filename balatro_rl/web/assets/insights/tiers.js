// The tier list and the pairs.

const FOUND = DATA.insights;
const ITEM_GROUPS = { Jokers: ["joker"], Consumables: ["tarot", "planet", "spectral"], Vouchers: ["voucher"], Tags: ["tag"] };
// Each grade's floor, as a multiple of the mean worth of the kind of item, and its hue.
const GRADES = [["S", 3, 0], ["A", 1.6, 28], ["B", 0.8, 52], ["C", 0.4, 110], ["D", 0.2, 200], ["F", 0, 260]];
const FEWEST_OFFERS = 3;

const size = (share) => (share * 100).toFixed(Math.abs(share) < 0.001 && share ? 2 : 1);
const points = (share) => `${share > 0 ? "+" : ""}${size(share)}`;
const span = (interval) => (interval ? `${points(interval[0])} to ${points(interval[1])}` : "unknown, from one game");

function rankedCard({ key, worth, interval, offered, taken, if_always_taken }) {
  const lines = () => [
    explanation({ key }),
    make("p.money", `Worth ${points(worth)} points (95% interval: ${span(interval)})`),
    make("p", `Taken ${figure(taken)} of ${figure(offered)} times. Taking it every time would add ${points(if_always_taken)}.`),
  ];
  const margin = `±${interval ? size(interval[1] - worth) : "?"}`;
  return make("figure", explained(cardElement({ key }), lines), make("figcaption", points(worth), make("small", margin)));
}

function tierList(groups, ante) {
  const items = FOUND.items.filter((item) => groups.includes(item.group));
  const usual = items.filter((item) => item.offered >= FEWEST_OFFERS);
  const unit = usual.reduce((sum, item) => sum + item.worth, 0) / usual.length || 0.01;
  const all = items.map((item) => ({ key: item.key, ...(ante ? item.antes[ante] : item) }));
  const listed = all.filter((item) => item.offered >= FEWEST_OFFERS).sort((a, b) => b.worth - a.worth || b.if_always_taken - a.if_always_taken);
  const rare = all.filter((item) => item.offered < FEWEST_OFFERS);
  const gradeOf = (item) => GRADES.find(([, floor]) => item.worth >= floor * unit)[0];
  const row = ([grade, floor, hue]) => {
    const members = listed.filter((item) => gradeOf(item) === grade);
    const label = make("div.grade", { "--grade": hue }, make("b", grade), make("small", floor ? `from ${points(floor * unit)}` : "less"));
    return members.length > 0 && make("div.tier", label, make("div.ranked", members.map(rankedCard)));
  };
  return [
    GRADES.map(row),
    rare.length > 0 && make("p.quiet", `Offered too seldom to rank: ${rare.map((item) => itemOf(item.key).name).sort().join(", ")}.`),
    !listed.length && !rare.length && make("p.quiet", "None of these was offered."),
  ];
}

function showTiers(group, ante) {
  const antes = [...new Set(FOUND.items.flatMap((item) => Object.keys(item.antes)))].sort((a, b) => a - b);
  const choice = (text, chosen, ...next) => {
    const onclick = () => {
      showTiers(...next);
      [...document.querySelectorAll(".choices button")].find((button) => button.textContent === text).focus();
    };
    return make("button.small", { "aria-pressed": `${chosen}`, onclick }, text);
  };
  fill(byId("groups"), Object.keys(ITEM_GROUPS).map((name) => choice(name, name === group, name, ante)));
  fill(byId("antes"), [null, ...antes].map((each) => choice(each ? `Ante ${each}` : "All antes", each === ante, group, each)));
  fill(byId("tiers"), tierList(ITEM_GROUPS[group], ante));
}

function pairTiles() {
  if (!FOUND.pairs.length) return make("p.sheet.quiet", "No pair stands out yet. More games find more.");
  return FOUND.pairs.map(({ keys, bonus, interval, games }) =>
    make("div.sheet.pair", keys.map((key) => cardElement({ key })), make("p", make("b", points(bonus)), make("small", span(interval)), make("small", `${figure(games)} games`))),
  );
}
