// Draws a scene: the round's figures, and the table. `hands`, in a game played by hand, adds its controls.

const BLINDS = ["Small", "Big", "Boss"];
const AREAS = { hand: "hand", joker: "jokers", consumable: "consumables", shop: "shop", voucher: "vouchers", pack: "packs" };

const blindKey = (state, blind = state.blind) => ({ Small: "bl_small", Big: "bl_big", Boss: state.boss })[blind];

// What the scene's move does to each card: "list/index" -> a word.
function marksOf(action) {
  const marks = new Map();
  if (!action) return marks;
  for (const index of action.cards ?? []) marks.set(`hand/${index}`, action.type === "discard" ? "discard" : "");
  const list = { use: "consumables", pick: "pack_cards" }[action.type] ?? AREAS[action.area];
  if (action.index !== undefined) marks.set(`${list}/${action.index}`, action.use ? "buy, use" : action.type);
  return marks;
}

// How an event changed the score, as [text, kind] pairs. A card's own effects come as one event.
function changesOf(events, beat) {
  const now = events[beat];
  const then = events[beat - 1];
  if (now.stage === "hand" || !then) return [[figure(now.chips), "chips"], [`×${figure(now.mult, 2)}`, "mult"]];
  const signed = (amount) => (amount > 0 ? "+" : "") + figure(amount, 2);
  const added = now.mult - then.mult;
  const factor = now.mult / then.mult;
  const rule = itemOf(now.source).text;
  const multiplies = (now.stage === "held" && now.joker === undefined) || /×|[Mm]ultiplies/.test(rule);
  const roundFactor = Math.abs(factor * 100 - Math.round(factor * 100)) < 1e-6;
  return [
    now.chips !== then.chips && [signed(now.chips - then.chips), "chips"],
    now.mult !== then.mult && [multiplies && roundFactor ? `×${figure(factor, 2)}` : signed(added), "mult"],
    now.earned !== then.earned && [dollars(now.earned - then.earned), "money"],
  ].filter(Boolean);
}

const badges = (changes) => changes.map(([text, kind]) => make(`span.badge.${kind}`, text));

// The chips and mult that a hand type starts from at its level.
function baseOf(state, name) {
  const [chips, mult, moreChips, moreMult] = lookUp(DATA.hands, name) ?? [];
  const level = state.hand_levels[name];
  return chips && { level, chips: chips + moreChips * (level - 1), mult: mult + moreMult * (level - 1) };
}

function drawStatus({ scene, after, beat, scored, hands }) {
  const { state } = scene;
  const blind = itemOf(blindKey(state));
  const selected = hands?.handType();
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
      state.blind === "Boss" && make("p", state.boss_disabled ? "Disabled." : blind.text),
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
      stat("Deck", figure(state.draw_pile_count), "plain"),
    ),
    make("div.sheet.extras", levels(state), make("div.tokens", [...state.tags, ...state.owned_vouchers].map(token))),
  );
}

function levels(state) {
  const plays = (name) => state.hand_plays[name] ?? 0;
  const used = Object.keys(state.hand_levels).filter((name) => state.hand_levels[name] !== 1 || plays(name));
  const line = (name) => {
    const { level, chips, mult } = baseOf(state, name) ?? {};
    const worth = [[figure(chips), "chips"], [`×${figure(mult)}`, "mult"]];
    return make("div.level", make("span", name), make("small", `L${figure(level)}`), badges(worth));
  };
  used.sort((a, b) => state.hand_levels[b] - state.hand_levels[a] || plays(b) - plays(a));
  if (!used.length) return make("small", "Every hand is at level 1.");
  const top = make("div.levels", used.slice(0, 3).map(line));
  return explained(top, () => [make("b", "Hand levels"), used.map(line)]);
}

function drawTable({ scene, beat, scored, hands, ending }) {
  const { state, action } = scene;
  // A hint's cards in hand are selected instead, so that the player can change them.
  const marks = marksOf(action ?? (hands?.hint && { ...hands.hint.action, cards: [] }));
  const events = scene.scoring ?? [];
  const event = scored ? undefined : events[beat];
  const played = new Set(action?.type === "play" ? action.cards : []);
  const counted = new Set(events.filter((each) => each.stage === "scored").map((each) => each.card));

  function slot(list, card, index) {
    const acts = event && (list === "jokers" ? event.joker === index : list === "hand" && event.card === index);
    const speaks = acts && (list === "jokers" || event.joker === undefined);
    const mark = marks.get(`${list}/${index}`);
    const inPlay = list === "hand" && played.has(index);
    const element = make(
      "div.slot",
      { flags: { raised: mark !== undefined && !inPlay, acts, idle: inPlay && events.length && !counted.has(index) } },
      cardElement(card),
      speaks && make("span.callout", badges(changesOf(events, beat))),
      mark && make("span.callout", make("span.badge.verb", mark)),
      card.cost !== undefined && list !== "pack_cards" && make("span.price", dollars(card.cost)),
    );
    hands?.equip(element, list, card, index);
    return element;
  }
  const row = (list, wanted = () => true) =>
    make("div.row", { "data-list": list }, state[list].map((card, index) => wanted(index) && slot(list, card, index)));
  const tray = (title, list, slots) =>
    make(
      "section.tray",
      { "data-tray": list, "--cards": Math.max(state[list].length, Math.min(slots ?? 1, 8)) },
      make("h3", title, slots !== undefined && ` ${state[list].length}/${slots}`),
      row(list),
    );
  const banner = (title, ...lines) => make("div.banner", make("h2", title), lines);

  const middle = {
    blind_select: () => make("div.blinds", BLINDS.map((blind, index) => blindChoice(scene, blind, index))),
    selecting_hand: () => (played.size ? row("hand", (index) => played.has(index)) : !hands && make("p.deed", capital(scene.words ?? ""))),
    round_eval: () => banner("Blind beaten", make("p", `${figure(state.chips)} of ${figure(state.target)}`), state.payout !== undefined && make("b.money", `+${dollars(state.payout)}`)),
    shop: () => make("div.shop", tray(`Shop · reroll ${dollars(state.reroll_cost)}`, "shop"), tray("Voucher", "vouchers"), tray("Packs", "packs")),
    pack: () => tray(`${state.pack ? itemOf(state.pack).name : "Pack"} · pick ${figure(state.picks_left)}`, "pack_cards"),
    game_over: () => banner(state.won ? "Run won" : "Game over", make("p", `${figure(state.chips)} of ${figure(state.target)} in the last round`)),
  };
  const phase = state.phase ?? "selecting_hand";
  const holds = ["selecting_hand", "pack"].includes(phase) && state.hand.length > 0;
  const table = byId("table");
  table.dataset.phase = phase;
  table.classList.toggle("won", Boolean(state.won || ending));
  fill(
    table,
    make("div.owned", tray("Jokers", "jokers", state.joker_slots), tray("Consumables", "consumables", state.consumable_slots)),
    make("div.middle", lookUp(middle, phase)?.()),
    holds && make("div.held", row("hand", (index) => !played.has(index))),
    hands?.controls(),
  );
}

function blindChoice({ state, action, targets }, blind, index) {
  const item = itemOf(blindKey(state, blind));
  const next = blind === state.blind;
  const tag = state.skip_tags[index];
  const past = index < BLINDS.indexOf(state.blind);
  const verb = next && { select_blind: "select", skip_blind: "skip", reroll_boss: "reroll the boss" }[action?.type];
  return make(
    "div.choice",
    { "data-blind": blind, flags: { next, past } },
    verb && make("span.callout", make("span.badge.verb", verb)),
    make("span.chip", blind === "Boss" ? "!" : blind.charAt(0)),
    make("h2", item.name),
    make("b", figure(next ? state.target : targets?.[index])),
    blind === "Boss" ? make("p", item.text) : tag && !past && make("p", "Skip for ", token(tag)),
  );
}
