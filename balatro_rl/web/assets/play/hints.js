// An agent's advice. Its plan may take several moves, and holds for as long as the player follows it.

OPTION_FIGURES.furthest_ante = { heading: "ante", spell: (ante) => figure(ante, 2), meaning: "how far the run is expected to go after it" };

// By hand, cards move one place at a time, so a reordering lasts until they all stand where it wants them.
function restOfPlan(plan, made) {
  const reordering = plan.find(({ action }) => made.type === "move" && action.type === "move" && action.area === made.area);
  if (!reordering) return JSON.stringify(plan[0].action) === JSON.stringify(made) ? plan.slice(1) : [];
  const order = reordering.action.order.map((place) => made.order.indexOf(place));
  const rest = order.every((from, to) => from === to) ? [] : { ...reordering, action: { ...reordering.action, order } };
  return plan.flatMap((step) => (step === reordering ? rest : step));
}

function optionsWithReasons(options) {
  const parts = optionList(options);
  parts[1]?.querySelectorAll("li").forEach((line, place) => {
    const { why, too_close_to_call } = options[place];
    if (why) line.append(make("p.why", too_close_to_call && make("b", "Too close to call. "), why));
  });
  return parts;
}

const hints = {
  agent: DATA.agents?.[0],
  hint: undefined,
  thinking: false,

  set(hint) {
    this.hint = hint;
    const cards = hint?.plan[0].action.cards;
    if (cards) selection.inHand = new Set(cards);
  },

  async ask() {
    if (this.hint?.agent === this.agent) this.set(this.hint);
    else this.set(await this.think());
    jumpTo(viewer.last);
    byId("advice")?.scrollIntoView({ block: "nearest" });
  },

  // An agent's first hint takes some seconds, while its network loads.
  async think() {
    this.thinking = true;
    drawPanel(viewer.moment);
    try {
      return await game.ask("hint", { agent: this.agent });
    } finally {
      this.thinking = false;
      drawPanel(viewer.moment);
    }
  },

  // `made` is the move that has just been made here, if any.
  follow(made) {
    const plan = made && this.hint ? restOfPlan(this.hint.plan, made) : [];
    this.set(plan.length ? { agent: this.hint.agent, plan } : undefined);
  },

  choose(agent) {
    this.agent = agent;
    if (!this.hint) return;
    this.hint = undefined;
    viewer.draw();
    game.enqueue(() => this.ask());
  },

  advice({ agent, plan, options, value }) {
    return [
      make("h3", { id: "adviser" }, `Hint from ${agent}`),
      make("h2", { id: "advice" }, capital(plan.map((step) => step.words).join(", then "))),
      moveButton(plan.length > 1 ? "Make the first move" : "Make this move", "plain", plan[0].action),
      valueLine({ value, options }),
      optionsWithReasons(options),
    ];
  },

  panel() {
    const option = (name) => make("option", { value: name, selected: name === this.agent }, name);
    const onchange = (change) => this.choose(change.target.value);
    return [
      make(
        "div.ask",
        make("select.grow", { "aria-label": "Agent", onchange }, DATA.agents.map(option)),
        make("button.primary", { id: "hint", onclick: () => game.enqueue(() => this.ask()) }, this.thinking ? "Thinking…" : "Hint"),
      ),
      this.hint ? this.advice(this.hint) : make("p.quiet", "Select cards in your hand. Select a joker or a consumable to read, use, sell or move it."),
    ];
  },
};
