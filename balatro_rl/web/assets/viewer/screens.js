// The middle of the table, where it has no cards: the choice of blinds, the payout and the end.

const BLINDS = ["Small", "Big", "Boss"];

const blindKey = (state, blind = state.blind) => ({ Small: "bl_small", Big: "bl_big", Boss: state.boss })[blind];
const banner = (title, ...lines) => make("div.banner", make("h2", title), lines);
// A boss's rule, with the hand types that it is now about.
function bossRule(state) {
  const played = state.blind === "Boss" && state.phase === "selecting_hand" ? state.round_hands : [];
  const hands = lookUp({ bl_ox: state.ox_hand, bl_eye: played.join(", "), bl_mouth: played[0] }, state.boss);
  return itemOf(state.boss).text + (hands ? ` (${hands})` : "");
}

const standing = (state) => `${figure(state.chips)} of ${figure(state.target)}`;

function blindChoice({ state, action, blinds }, blind, index) {
  const item = itemOf(blindKey(state, blind));
  const next = blind === state.blind;
  const past = index < BLINDS.indexOf(state.blind);
  const { target, reward } = blinds?.[index] ?? {};
  const tag = !past && state.skip_tags[index];
  const verb = next && { select_blind: "select", skip_blind: "skip", reroll_boss: "reroll the boss" }[action?.type];
  return make(
    "div.choice",
    { "data-blind": blind, flags: { next, past } },
    verb && make("span.callout", make("span.badge.verb", verb)),
    make("span.chip", blind === "Boss" ? "!" : blind.charAt(0)),
    make("h2", item.name),
    make("b", figure(next ? state.target : target)),
    reward !== undefined && make("span.money.reward", reward ? `Reward ${dollars(reward)}` : "No reward"),
    blind === "Boss" && make("p", bossRule(state)),
    tag && make("p", "Skip for ", token(tag), state.orbital_hands[index] && ` on ${state.orbital_hands[index]}`),
  );
}

const blindScreen = (scene) => make("div.blinds", BLINDS.map((blind, index) => blindChoice(scene, blind, index)));

function payoutScreen({ state, payout = [] }) {
  const part = (each) => make("li", make("span.grow", itemOf(each.source).name), make("span.money", dollars(each.dollars)));
  return banner(
    asNumber(state.chips) < asNumber(state.target) ? "Saved" : "Blind beaten",
    make("p", standing(state)),
    make("ol.payout", payout.map(part)),
    state.payout !== undefined && make("b.money", `+${dollars(state.payout)}`),
  );
}

const endScreen = ({ state }) => banner(state.won ? "Run won" : "Game over", make("p", `${standing(state)} in the last round`));
