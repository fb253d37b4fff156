// Solves the seed on show with foresight, and leads to the line that was found.

const solver = {
  task: new Task(drawOffers),
  found: undefined, // The latest progress. The last has a `file`.

  start() {
    const { seed, deck, stake, goal = "run" } = viewer.story.about;
    this.found = undefined;
    this.task.run("/page/solve", { seed, deck, stake, goal }, (found) => {
      this.found = found;
      if (found.file && !found.won) toast(`no win was found in ${figure(found.limit)} seconds, though there may be one`);
    });
  },

  button() {
    const { found } = this;
    if (found?.file) {
      const label = found.won ? "Watch the solution" : `Watch the best line, to ante ${found.ante}`;
      return [
        make("a.button.primary", { id: "solution", href: watchLink(found.file) }, label),
        make("button", { onclick: () => download(`/api/leaderboard/${found.file}`, "-solved").catch((error) => toast(error.message)) }, "Download it"),
      ];
    }
    const progress = () => (this.found ? `ante ${this.found.ante}, ${figure(this.found.seconds)} of ${figure(this.found.limit)} s` : "starting");
    return viewer.story.about.seed && this.task.button("solve", "Solve this seed", () => this.start(), () => `Stop solving (${progress()})`);
  },
};
