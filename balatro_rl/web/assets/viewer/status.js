// The round's figures, beside the table.

// The chips and mult that a hand type starts from at its level.
function baseOf(state, name) {
  const [chips, mult, moreChips, moreMult] = lookUp(DATA.hands, name) ?? [];
  const level = state.hand_levels[name];
  return chips && { level, chips: chips + moreChips * (level - 1), mult: mult + moreMult * (level - 1) };
}

function drawStatus({ scene, after, beat, scored, player }) {
  const { state } = scene;
  const blind = itemOf(blindKey(state));
  const selected = player?.handType();
  const event = selected ? baseOf(state, selected) : scene.scoring?.[beat];
  const hand = scene.scoring && after?.last_hand;
  const level = hand ? after.hand_levels[hand.type] : event?.level;
  const inRound = ["selecting_hand", "round_eval", "game_over"].includes(state.phase);
  const chips = hand && scored ? after.chips : inRound ? state.chips : 0;
  const share = Math.min(1, asNumber(chips) / asNumber(state.target)) || 0;
  const stat = (label, value, kind) => make("div.stat", make("small", label), make(`b.${kind}`, value));
  fill(
    byId("status"),
    make(
      "div.sheet.blind",
      { "data-blind": state.blind },
      make("h2", state.blind ? blind.name : "Blind"),
      state.blind === "Boss" && make("p", state.boss_disabled ? "Disabled." : bossRule(state)),
      make("div.against", make("b", { id: "chips" }, figure(chips)), make("span", `of ${figure(state.target)}`)),
      make("div.meter", { "--share": share, flags: { full: share >= 1 } }),
    ),
    make(
      "div.sheet.tally",
      make("h2", hand?.type ?? selected ?? "Chips × Mult", level && make("small", ` level ${figure(level)}`)),
      make("div.product", make("b.chips", figure(event?.chips ?? 0, 1)), "×", make("b.mult", figure(event?.mult ?? 0, 2))),
      make("div.total", hand && scored ? `= ${figure(hand.score)}` : "\u00a0"),
    ),
    make(
      "div.stats",
      stat("Hands", figure(state.hands_left), "chips"),
      stat("Discards", figure(state.discards_left), "mult"),
      stat("Money", state.money === undefined ? "–" : dollars(state.money), "money"),
      stat("Ante", figure(state.ante), "plain"),
      stat("Round", figure(state.round), "plain"),
      make(
        "button.stat",
        { id: "show-deck", disabled: !state.unseen, title: "Show the remaining deck", onclick: () => showDeck(state.unseen) },
        make("small", "Deck"),
        make("b", figure(state.draw_pile_count)),
      ),
    ),
  );
  const bossIsAhead = state.boss && state.blind !== "Boss" && !["blind_select", "game_over"].includes(state.phase);
  fill(
    byId("extras"),
    bossIsAhead && make("p", { id: "coming-boss" }, make("b", `Boss: ${itemOf(state.boss).name}. `), make("small", bossRule(state))),
    levels(state),
    make("div.tokens", [...state.tags, ...state.owned_vouchers].map(token)),
    make("button.small", { id: "run-info", onclick: () => showRunInfo(state) }, "Run info"),
  );
}

function levelLine(state, name, withPlays = false) {
  const { level, chips, mult } = baseOf(state, name) ?? {};
  const plays = withPlays && make("small", `played ${figure(state.hand_plays[name] ?? 0)}`);
  const worth = [[figure(chips), "chips"], [`×${figure(mult)}`, "mult"]];
  return make("div.level", make("span", name), plays, make("small", `L${figure(level)}`), badges(worth));
}

function levels(state) {
  const plays = (name) => state.hand_plays[name] ?? 0;
  const used = Object.keys(state.hand_levels).filter((name) => state.hand_levels[name] !== 1 || plays(name));
  const line = (name) => levelLine(state, name);
  used.sort((a, b) => state.hand_levels[b] - state.hand_levels[a] || plays(b) - plays(a));
  if (!used.length) return make("small", "Every hand is at level 1.");
  const top = make("div.levels", used.slice(0, 3).map(line));
  return explained(top, () => [make("b", "Hand levels"), used.map(line)]);
}
