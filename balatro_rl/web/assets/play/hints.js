// An agent's advice. Its plan may take several moves, and holds for as long as the player follows it.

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
    const [step, ...rest] = this.hint?.plan ?? [];
    const followed = rest.length > 0 && JSON.stringify(step.action) === JSON.stringify(made);
    this.set(followed ? { agent: this.hint.agent, plan: rest } : undefined);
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
      optionList(options),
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
