// The coach's review of the game on show: the chance to win at each move, and what changed it.

const REVIEW_MEANING =
  "The line is the chance to win before each move, if the coach played on from there. Error is what a move cost against " +
  "the coach's own choice. Luck is what the cards and the shop then added or took. The remainder is the rest, where " +
  "the coach's estimate changed. All are in percentage points.";
const SMALLEST_MARK = 0.005;
const LISTED_MOVES = 3;

const points = (share) => (share * 100).toLocaleString("en-US", { maximumFractionDigits: 1, signDisplay: "exceptZero" }).replace("-", "−");

const review = {
  moves: [],
  task: new Task(drawOffers),

  start() {
    this.moves = [];
    const [path, body] = game.session ? [game.path("review"), { at: game.at }] : ["/page/review", { file: DATA.file }];
    this.task.run(path, body, (judged) => {
      this.moves.push(judged);
      drawCharts();
      if (this.moves.length === 1) byId("values").scrollIntoView({ block: "nearest" });
      if (judged.number - 1 === viewer.index) drawPanel(viewer.moment);
    });
  },

  // Keeps the verdicts on those moves that the game still has.
  follow({ scenes }) {
    this.task.stop();
    const changed = this.moves.findIndex((judged, index) => judged.words !== scenes[index]?.words);
    if (changed >= 0) this.moves.length = changed;
  },

  // The tab keeps a review through a reload. A session that is reset, or a win that is bettered, has a new key.
  key: ({ about, scenes }) => JSON.stringify(["review", DATA.file ?? game.session, scenes[0].state, about.result]),

  save() {
    if (!viewer.story) return;
    try {
      sessionStorage.setItem(this.key(viewer.story), JSON.stringify(this.moves));
    } catch {
      sessionStorage.clear(); // It is full of earlier reviews.
    }
  },

  load(story) {
    this.moves = JSON.parse(sessionStorage.getItem(this.key(story))) ?? [];
  },

  button() {
    const progress = () => (this.moves.length ? `move ${this.moves.length} of ${viewer.last}` : "starting");
    return viewer.last > this.moves.length && this.task.button("review", "Review", () => this.start(), () => `Stop the review (${progress()})`);
  },

  verdict(index) {
    const judged = this.moves[index];
    if (!judged) return undefined;
    const line = (name, text, kind) => make("p.split", make("small", name), make(`b.${kind}`, text));
    const agrees = JSON.stringify(judged.choice[0]) === JSON.stringify(judged.move);
    return make(
      "div.verdict",
      line("Chance to win before it", percent(judged.win_chance), "chance"),
      line("Error", points(-judged.cost), judged.cost ? "mult" : "quiet"),
      line("Luck", points(judged.luck), judged.luck ? "chips" : "quiet"),
      line("Remainder", points(judged.remainder), "quiet"),
      Math.abs(judged.remainder) >= SMALLEST_MARK && make("p.why", judged.remainder_why),
      make("p", make("small", agrees ? "The coach makes the same move." : "The coach would "), !agrees && judged.choice_words),
      !agrees && make("p.why", judged.choice_why),
    );
  },

  chart() {
    const { moves } = this;
    const rated = moves.filter((judged) => judged.win_chance !== null);
    if (!rated.length) return undefined;
    const marks = (plot, x) =>
      rated.map(({ number, win_chance, cost, luck }) => {
        const bar = (kind, at, from, size) =>
          Math.abs(size) >= SMALLEST_MARK && make(`svg:line.${kind}`, { x1: x(at), x2: x(at), y1: plot.y(from), y2: plot.y(from + size) });
        return [bar("luck", number, win_chance - cost, luck), bar("error", number - 1, win_chance, -cost)];
      });
    const changes = { errors: (judged) => -judged.cost, luck: (judged) => judged.luck, remainder: (judged) => judged.remainder };
    const totals = Object.entries(changes).map(([name, size]) => [name, moves.reduce((sum, judged) => sum + size(judged), 0)]);
    const first = rated[0].win_chance;
    const last = Math.max(0, totals.reduce((chance, [, total]) => chance + total, first));
    const isPartial = moves.length < viewer.last;
    const soFar = isPartial ? " so far" : "";
    return {
      title: "Chance to win",
      legend: make("span", make("i.legend.error"), "error", make("i.legend.luck"), "luck"),
      spell: percent,
      points: [...rated.map(({ number, win_chance }) => ({ index: number - 1, value: win_chance })), { index: moves.length, value: last }],
      marks,
      footer: make(
        "div",
        isPartial && make("p.partial", `This review is partial: it covers ${figure(moves.length)} of ${figure(viewer.last)} moves.`),
        make("p", { id: "totals" }, `From ${percent(first)} to ${percent(last)}: ${totals.map(([name, total]) => `${name} ${points(total)}`).join(", ")}.`),
        largestFalls("costliest", `Costliest moves${soFar}`, moves, changes.errors),
        largestFalls("unluckiest", `Worst luck${soFar}`, moves, changes.luck),
        largestFalls("other-falls", `Other falls${soFar}`, moves, changes.remainder),
        make("small.meaning", REVIEW_MEANING),
      ),
    };
  },
};

function largestFalls(id, title, moves, size) {
  const falls = moves.filter((judged) => size(judged) <= -SMALLEST_MARK).sort((a, b) => size(a) - size(b));
  const show = (judged) => {
    jumpTo(judged.number - 1);
    document.querySelector(".verdict").scrollIntoView({ block: "nearest" });
  };
  const button = (judged) =>
    make("button.small", { title: capital(judged.words), onclick: () => show(judged) }, `Move ${judged.number}: ${points(size(judged))}`);
  return make("div.worst", { id }, make("small", title), falls.length ? falls.slice(0, LISTED_MOVES).map(button) : "None");
}
