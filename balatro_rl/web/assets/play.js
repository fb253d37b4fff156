// Playing by hand. The server holds the game, and says why a move is not allowed.

const MOST_SELECTED = 5;

const game = {
  session: null,
  at: 0,
  source: null, // The replay that was taken over, and where.
  selected: new Set(),
  picked: "", // The joker or consumable whose buttons show.
  handTypes: new Map(), // Of the selections tried in this position.
  hint: null,
  agent: "search",
  busy: false,

  get state() {
    return viewer.story.scenes.at(-1).state;
  },
  get cards() {
    return [...this.selected].sort((a, b) => a - b);
  },
  // The server keeps only the position. The moves stay with this tab, through a reload too.
  get moves() {
    return JSON.parse(sessionStorage.getItem(this.session) ?? "[]");
  },
  path(verb = "") {
    return `/page/table${verb}?${new URLSearchParams({ session: this.session })}`;
  },

  // One request at a time, so that a double click is one move.
  async request(work) {
    if (this.busy) return;
    this.busy = true;
    document.body.classList.add("busy");
    try {
      byId("toast").hidden = true;
      await work();
    } catch (error) {
      toast(error.message);
      // Someone else has moved in this session.
      if (error.code === "stale") await ask(this.path()).then((reply) => this.show(reply, []), () => {});
    } finally {
      this.busy = false;
      document.body.classList.remove("busy");
    }
  },

  show(reply, earlier, moves) {
    if (moves) sessionStorage.setItem(reply.session, JSON.stringify(moves));
    const forced = reply.scene.state.forced_card;
    Object.assign(this, { session: reply.session, at: reply.at, hint: null, picked: "", handTypes: new Map() });
    this.selected = new Set(forced === undefined ? [] : [forced]);
    history.replaceState(null, "", playLink(reply.session));
    const scenes = [...earlier, reply.scene];
    const scores = Boolean(reply.played?.scoring);
    viewer.playing = false;
    viewer.afterScore = scores ? () => viewer.go(viewer.last) : undefined;
    viewer.open({ about: reply.about, scenes }, scenes.length - (scores ? 2 : 1), scores);
  },

  takeOver() {
    const { story, index } = viewer;
    const earlier = story.scenes.slice(0, index);
    this.request(async () => {
      const moves = earlier.map((scene) => scene.action);
      const reply = await ask("/page/tables", { config: story.config, moves });
      this.source = { story, index, address: location.href };
      this.show(reply, earlier, moves);
    });
  },

  backToReplay() {
    const { story, index, address } = this.source;
    this.session = this.source = null;
    history.replaceState(null, "", address);
    viewer.open(story, index);
  },

  move(action, then) {
    this.request(async () => {
      const reply = await ask(this.path("/move"), { at: this.at, action });
      this.show(reply, [...viewer.story.scenes.slice(0, -1), reply.played], [...this.moves, reply.played.action]);
      then?.();
    });
  },

  askForHint() {
    this.request(async () => {
      this.hint = await ask(this.path("/hint"), { at: this.at, agent: this.agent });
      if (this.hint.action.cards) this.selected = new Set(this.hint.action.cards);
      viewer.draw();
    });
  },

  // The selected cards' hand type, once the server has told it.
  handType() {
    const { cards, handTypes, at } = this;
    if (!cards.length || this.state.phase !== "selecting_hand") return undefined;
    if (!handTypes.has(`${cards}`)) {
      handTypes.set(`${cards}`, undefined);
      const note = (reply) => {
        handTypes.set(`${cards}`, reply.type ?? "Unknown hand");
        drawStatus(viewer.moment);
      };
      // A failure shows when the move is made.
      ask(this.path("/hand"), { at, cards }).then(note, () => {});
    }
    return handTypes.get(`${cards}`);
  },

  download() {
    this.request(async () => {
      const href = URL.createObjectURL(await ask(this.path("/replay"), { moves: this.moves }));
      make("a", { href, download: `${viewer.story.about.seed}.jsonl.gz` }).click();
      URL.revokeObjectURL(href);
    });
  },

  button(label, action, kind = "small") {
    return make(`button.${kind}`, { onclick: () => this.move(action) }, label);
  },

  // Buttons that swap a card with a neighbour. It stays chosen, so that it can be moved on.
  shifts(area, index) {
    const list = AREAS[area];
    const shift = (to, label) => {
      const order = this.state[list].map((_, place) => (place === index ? to : place === to ? index : place));
      const keep = () => {
        if (area === "hand") this.selected.add(to);
        else this.picked = `${list}/${to}`;
        viewer.draw();
      };
      const onclick = () => this.move({ type: "move", area, order }, keep);
      return to in order && make("button.small", { onclick, "aria-label": `Move ${to < index ? "left" : "right"}` }, label);
    };
    return [shift(index - 1, "‹"), shift(index + 1, "›")];
  },

  buttonsFor(list, card, index) {
    const item = itemOf(card.key);
    const aim = item.targets ? { cards: this.cards } : {};
    const area = Object.keys(AREAS).find((name) => AREAS[name] === list);
    const sell = this.button("Sell", { type: "sell", area, index });
    if (list === "pack_cards") return this.button("Pick", { type: "pick", index, ...aim });
    if (list === "jokers") return [sell, this.shifts(area, index)];
    if (list === "consumables") return [this.button("Use", { type: "use", index, ...aim }), sell, this.shifts(area, index)];
    const buy = { type: "buy", area, index };
    return [this.button("Buy", buy), item.targets === 0 && this.button("Use", { ...buy, use: true })];
  },

  equip(slot, list, card, index) {
    const place = `${list}/${index}`;
    const owned = list === "jokers" || list === "consumables";
    if (list !== "hand" && (!owned || this.picked === place)) {
      slot.append(make("div.verbs", { flags: { floating: owned } }, this.buttonsFor(list, card, index)));
    }
    if (list !== "hand" && !owned) return;
    const chosen = owned ? this.picked === place : this.selected.has(index);
    const choose = () => {
      if (owned) this.picked = chosen ? "" : place;
      else if (chosen && index !== this.state.forced_card) this.selected.delete(index);
      else if (this.selected.size < MOST_SELECTED) this.selected.add(index);
      viewer.draw();
    };
    const element = slot.firstChild;
    slot.classList.toggle("raised", chosen);
    element.setAttribute("role", "button");
    element.setAttribute("aria-pressed", chosen);
    element.onclick = choose;
    element.onkeydown = (press) => {
      if (press.key !== "Enter" && press.key !== " ") return;
      press.preventDefault();
      choose();
      document.querySelectorAll(`[data-list=${list}] .card`)[index].focus();
    };
  },

  controls() {
    const { state, cards } = this;
    const plain = (label, type, kind = "plain") => this.button(label, { type }, kind);
    const withCards = (label, type, kind, allowed) =>
      Object.assign(this.button(label, { type, cards }, kind), { disabled: !cards.length || !allowed });
    const buttons = {
      blind_select: () => [
        plain("Select blind", "select_blind", "primary"),
        state.blind !== "Boss" && plain("Skip", "skip_blind"),
        state.owned_vouchers.includes("v_directors_cut") && plain("Reroll boss", "reroll_boss"),
      ],
      selecting_hand: () => [
        withCards("Play hand", "play", "chips", true),
        withCards("Discard", "discard", "mult", state.discards_left > 0),
      ],
      round_eval: () => plain("Cash out", "cash_out", "primary"),
      shop: () => [plain("Next round", "next_round", "primary"), plain("Reroll", "reroll")],
      pack: () => plain("Skip pack", "skip_pack"),
      game_over: () => make("a.button.primary", { href: "/" }, "Play another"),
    };
    return make("div.controls", buttons[state.phase](), cards.length === 1 && this.shifts("hand", cards[0]));
  },

  panel() {
    if (this.state.phase === "game_over") return make("h2", "The game is over");
    const { hint } = this;
    const option = (name) => make("option", { selected: name === this.agent }, name);
    const agents = make("select.grow", { "aria-label": "Agent", onchange: () => (this.agent = agents.value) }, DATA.agents.map(option));
    return [
      make("h3", "Your move"),
      make("div.ask", agents, make("button.primary", { id: "hint", onclick: () => this.askForHint() }, "Hint")),
      hint
        ? [make("h2", { id: "advice" }, capital(hint.words)), this.button("Make this move", hint.action, "plain"), optionList(hint.options)]
        : make("p.quiet", "Click cards to select them. Click a joker or a consumable to use, sell or move it."),
    ];
  },
};

viewer.hands = () => (game.session ? game : undefined);
viewer.offers = () => {
  if (game.session) {
    const savable = viewer.story.about.seed && game.at > 0 && game.moves.length === game.at;
    return [
      viewer.index < viewer.last && make("button.primary", { onclick: () => jumpTo(viewer.last) }, "Your move"),
      game.source && make("button", { onclick: () => game.backToReplay() }, "Back to the replay"),
      savable && make("button", { onclick: () => game.download() }, "Download replay"),
    ];
  }
  const open = viewer.index < viewer.story.playable && viewer.story.scenes[viewer.index].state.phase !== "game_over";
  return make("button.primary", { id: "take-over", disabled: !open, onclick: () => game.takeOver() }, "Take over");
};
byId("brand").href = "/";
if (viewer.story) viewer.draw();
if (location.pathname === "/play") {
  const { session, ...typed } = Object.fromEntries(new URLSearchParams(location.search));
  const config = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
  game.session = session;
  (session ? ask(game.path()) : ask("/page/tables", { config, moves: [] })).then(
    (reply) => game.show(reply, []),
    (error) => document.body.prepend(make("main.sheet.notice", make("p", capital(error.message)), make("a.button", { href: "/" }, "Back"))),
  );
}
