// The coach's review of the game on show: the chance to win at each move, and what error and luck did to it.

const REVIEW_MEANING =
  "The line is the chance to win before each move, if the coach played on from there. Error is what a move cost against " +
  "the coach's own choice. Luck is what the cards and the shop then added or took. Both are in percentage points.";
const SMALLEST_MARK = 0.005;
const LISTED_MOVES = 3;

const points = (share) => `${share > 0 ? "+" : share < 0 ? "−" : ""}${figure(Math.abs(share) * 100, 1)}`;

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
      make("p", make("small", agrees ? "The coach makes the same move." : "The coach would "), !agrees && judged.choice_words),
    );
  },

  chart() {
    const { moves } = this;
    if (!moves.length) return undefined;
    const marks = (plot, x) =>
      moves.map(({ win_chance, cost, luck }, index) => {
        const bar = (kind, at, from, size) =>
          Math.abs(size) >= SMALLEST_MARK && make(`svg:line.${kind}`, { x1: x(at), x2: x(at), y1: plot.y(from), y2: plot.y(from + size) });
        return [bar("luck", index + 1, win_chance - cost, luck), bar("error", index, win_chance, -cost)];
      });
    const { worst, win_chance, cost, luck } = moves.at(-1);
    const chances = [...moves.map((judged) => judged.win_chance), win_chance - cost + luck];
    const unlucky = moves.filter((judged) => judged.luck <= -SMALLEST_MARK).sort((a, b) => a.luck - b.luck);
    return {
      title: "Chance to win",
      legend: make("span", make("i.legend.error"), "error", make("i.legend.luck"), "luck"),
      spell: percent,
      points: chances.map((value, index) => ({ index, value })),
      marks,
      footer: make(
        "div",
        movesToSee("costliest", "Costliest moves", worst.map((number) => moves[number - 1]), (judged) => -judged.cost),
        movesToSee("unluckiest", "Worst luck", unlucky.slice(0, LISTED_MOVES), (judged) => judged.luck),
        make("small.meaning", REVIEW_MEANING),
      ),
    };
  },
};

function movesToSee(id, title, moves, size) {
  const jump = (judged) =>
    make("button.small", { title: capital(judged.words), onclick: () => jumpTo(judged.number - 1) }, `Move ${judged.number}: ${points(size(judged))}`);
  return make("div.worst", { id }, make("small", title), moves.length ? moves.map(jump) : "None");
}
