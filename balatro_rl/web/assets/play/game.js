// The game that is played by hand. The server holds it and its history, and says why a move is not allowed.

const SEED_SEEN = "Its secret seed was shown when this game or a copy of it ended, so it enters no leaderboard.";

const game = {
  session: null,
  id: null, // Another session may take the name, but has another id.
  at: null,
  config: null, // What deals its seed again, unless that is secret.
  waiting: 0,
  queue: Promise.resolve(),

  get state() {
    return viewer.story.scenes.at(-1).state;
  },

  path(verb) {
    return address(`/page/table/${verb}`, { session: this.session, id: this.id });
  },

  ask(verb, body) {
    return ask(this.path(verb), { at: this.at, ...body });
  },

  // Requests go one after another, each from the position that the last one left.
  enqueue(work) {
    this.waiting += 1;
    document.body.classList.add("busy");
    hideToast();
    this.queue = this.queue
      .then(work)
      .catch((error) => this.recover(error))
      .finally(() => document.body.classList.toggle("busy", --this.waiting > 0));
  },

  // A move may have been made although its reply was lost, or another tab may have made one.
  async recover(error) {
    const hasMoved = this.session && (await this.refresh().catch(() => false));
    if (error.code === "stale") toast("this game had moved on elsewhere, and is now shown as it stands");
    else if (!hasMoved) toast(error.message);
  },

  // Catches up with the server, and tells whether there was anything new.
  async refresh() {
    const { session, id, at } = this;
    const table = await ask(address("/page/table", at === null ? { session } : { session, id, known: at }));
    if (table.seed_seen && !viewer.story.about.seed_seen) location.reload();
    if (table.scenes && this.id === id && this.at === at) this.show(table);
    return Boolean(table.scenes);
  },

  async change(verb, body = {}) {
    const table = await this.ask(verb, body);
    this.show(table, verb === "move");
  },

  move(action) {
    return this.change("move", { action, sort: handSort.chosen });
  },

  // `table` has the scenes from its `first` on. If that one's move was made here, its score is built up.
  show({ session, id, at, config, about, first, scenes, warning }, madeHere = false) {
    const [made] = scenes;
    const story = { about, scenes: [...(viewer.story?.scenes.slice(0, first) ?? []), ...scenes] };
    const scores = madeHere && Boolean(made.scoring);
    Object.assign(this, { session, id, at, config });
    selection.reset(scenes.at(-1).state);
    hints.follow(madeHere && made.action);
    if (!viewer.story || review.key(viewer.story) !== review.key(story)) review.load(story);
    review.follow(story);
    viewer.playing = false;
    viewer.afterScore = scores ? () => viewer.go(viewer.last) : undefined;
    viewer.open(story, scores ? first : story.scenes.length - 1, scores);
    if (about.seed_seen) byId("about").append(explained(make("span.token", "Seed seen"), () => SEED_SEEN));
    if (warning) toast(warning);
  },

  // Opens the game that the address names, or deals the one that it describes.
  async open({ session, ...typed }) {
    const config = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
    this.session = session;
    if (session) await this.refresh();
    else this.show(await ask("/page/tables", { config, moves: [] }));
    history.replaceState(null, "", playLink(this.session));

    // A failure here shows with the next move.
    const keepUp = () => document.hidden || this.waiting || this.refresh().catch(() => {});
    setInterval(keepUp, REFRESH_MS);
    for (const event of ["pageshow", "focus", "visibilitychange"]) addEventListener(event, keepUp);
  },
};
