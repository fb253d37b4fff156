"""A position in words, complete enough to play from."""

from collections.abc import Iterator
from itertools import groupby

from balatro_engine import HAND_NAMES
from balatro_engine.catalogue import describe, name_of
from balatro_engine.core.poker import FIVE_OF_A_KIND
from balatro_engine.core.state import BLIND_NAMES, BOSS
from balatro_envs.replays.earnings import blinds_on_offer
from balatro_envs.replays.scenes import ante_of
from balatro_envs.replays.words import State, blind_name, card_in_words, number, setting_in_words
from balatro_envs.text.items import Card, hand_values, modifiers_of, rule_of, skip_tag

RULES = """\
You are playing Balatro. Each ante has a Small Blind, a Big Blind and a boss. To beat a blind, reach its \
target score before your hands run out; otherwise the run is lost. You may skip a Small or Big Blind for its \
tag, and then miss its reward and its shop.
A play is 1 to 5 cards. It scores Chips × Mult, which start from the values of its poker hand. Each card \
that is a part of that hand adds Chips: 11 for an Ace, 10 for a face card, or else its number. Played cards \
act from left to right as they stand in the hand, then the cards left in hand, then the jokers from left to \
right. A debuffed card or joker does nothing. A discard is 1 to 5 cards, and after a play or a discard the \
hand is filled up again.
A beaten blind pays its reward, $1 for each hand left, and $1 of interest for each $5 held, up to $25 held. \
A shop follows. Tarots, Planets and Spectrals are consumables, which are used once. Vouchers last."""

_ROWS = ("hand", "jokers", "unseen_jokers", "consumables", "shop", "pack_cards", "unseen")


def position_in_words(view: State) -> str:
    """It tells only what is in the view, so `game.view()` gives what a player sees."""
    parts = _run, _situation, _blinds, _hand, _offers, _owned, _levels, _deck, _modifiers
    return "\n".join(line for part in parts for line in part(view))


def _run(view: State) -> Iterator[str]:
    goal = "" if view["won"] else f" Beat the boss of ante {view['ante_end']} to win."
    yield f"{setting_in_words(view['deck'], view['stake'])}, ante {ante_of(view)}, ${view['money']}.{goal}"
    yield f"The deck's rule: {describe(view['deck'])}"


def _situation(view: State) -> Iterator[str]:
    score = f"{blind_name(view)}, {number(view['chips'])} of {number(view['target'])} chips"
    match view["phase"]:
        case "blind_select":
            yield f"Next: {blind_name(view)}, {number(view['target'])} to beat."
        case "selecting_hand":
            left = f"Hands left: {view['hands_left']}. Discards left: {view['discards_left']}."
            yield f"Playing: {score}. {left}"
            if view["round_hands"]:
                yield f"Played this round: {', '.join(view['round_hands'])}."
        case "round_eval":
            yield f"The round is over: {score}. Cashing out pays ${view['payout']}."
        case "shop":
            yield f"In the shop. A reroll costs ${view['reroll_cost']}."
        case "pack":
            yield f"In a pack. Picks left: {view['picks_left']}. A consumable is used as it is picked."
        case _:
            yield f"The run is over, and {'won' if view['won'] else 'lost'}: {score}."
    if view["round_hands"] and (last := view.get("last_hand")):
        yield f"Last play: {last['type']} for {number(last['score'])}."
    allowances = view["hands_per_round"], view["discards_per_round"], view["hand_size"]
    yield "Hands a round: {}. Discards a round: {}. Hand size: {}.".format(*allowances)


def _blinds(view: State) -> Iterator[str]:
    """Those of this ante that are still to be beaten."""
    first = BLIND_NAMES.index(view["blind"]) + (view["phase"] == "round_eval")
    if view["phase"] == "game_over" or first > BOSS:
        return
    yield "Blinds:"
    for blind, offer in list(enumerate(blinds_on_offer(view)))[first:]:
        playing = blind == first and view["phase"] == "selecting_hand"
        terms = f"{number(view['target'] if playing else offer['target'])} to beat, pays ${offer['reward']}."
        if blind == BOSS:
            rule = "Its rule is disabled." if view["boss_disabled"] else rule_of({"key": view["boss"]}, view)
            yield f"  Boss, {name_of(view['boss'])}: {terms} {rule}"
        else:
            skipping = "" if playing else f" Skipping it gives {_item(skip_tag(view, blind), view)}"
            yield f"  {BLIND_NAMES[blind]} Blind: {terms}{skipping}"


def _hand(view: State) -> Iterator[str]:
    if view["hand"]:
        yield "Hand: " + ", ".join(f"{_card(card)} #{place}" for place, card in enumerate(view["hand"], 1))
    if "forced_card" in view:
        yield f"Card #{view['forced_card'] + 1} must be in every selection."


def _offers(view: State) -> Iterator[str]:
    if view["phase"] == "pack":
        yield from _row(name_of(view["pack"]), view["pack_cards"], view)
    for field in "shop", "vouchers", "packs":
        if view[field] or view["phase"] == "shop":
            yield from _row("Shop" if field == "shop" else f"{field.capitalize()} on sale", view[field], view)


def _owned(view: State) -> Iterator[str]:
    for field, slots in ("jokers", "joker_slots"), ("consumables", "consumable_slots"):
        yield from _row(f"Your {field}, {len(view[field])} of {view[slots]}", view[field], view)
    for title, cards in (
        ("The face-down jokers, in some order", view.get("unseen_jokers")),
        ("Your vouchers", [{"key": key} for key in view["owned_vouchers"]]),
        ("Your tags", [{"key": key} for key in view["tags"]]),
    ):
        if cards:
            yield f"{title}:"
            yield from (f"  {_item(card, view)}" for card in cards)


def _levels(view: State) -> Iterator[str]:
    yield "Poker hands, as Chips × Mult:"
    for hand, name in enumerate(HAND_NAMES):
        level, plays = view["hand_levels"][name], view["hand_plays"][name]
        if hand < FIVE_OF_A_KIND or plays or level > 1:
            chips, mult = map(number, hand_values(name, level))
            yield f"  {name}: {chips} × {mult}, level {level}" + (f", played {plays}" if plays else "")


def _deck(view: State) -> Iterator[str]:
    """The view has sorted these cards by suit."""
    among = ", with those that are face down in hand" if len(view["unseen"]) > view["draw_pile_count"] else ""
    yield f"Left in the deck{among}, in no known order: {len(view['unseen'])} cards."
    marked = view["boss"] == "bl_pillar"
    for _, cards in groupby(view["unseen"], lambda card: (card["key"] or " ")[0]):
        yield "  " + " ".join(_card(card) + "*" * (marked and "played_this_ante" in card) for card in cards)
    if marked:
        yield "  A * marks a card that was played in this ante."


def _modifiers(view: State) -> Iterator[str]:
    keys = dict.fromkeys(key for row in _ROWS for card in view.get(row, ()) for key in modifiers_of(card))
    if keys:
        yield "Enhancements, editions, seals and stickers:"
        yield from (f"  {name_of(key)}: {describe(key)}" for key in keys)


def _row(title: str, cards: list[Card], view: State) -> Iterator[str]:
    yield f"{title}:" if cards else f"{title}: none."
    yield from (f"  {_item(card, view, f' #{place}')}" for place, card in enumerate(cards, 1))


def _item(card: Card, view: State, place: str = "") -> str:
    sale = f", sells for ${card['sell']}" if "sell" in card else ""
    price = f", ${card['cost']}" if "cost" in card else sale
    has_rule = card.get("key") and name_of(card["key"]) != card["key"]
    return f"{_card(card)}{place}{price}" + (f": {rule_of(card, view)}" if has_rule else "")


def _card(card: Card) -> str:
    """Its name in a move, and then what else holds for it just now."""
    notes = [
        "bonus_chips" in card and f"+{card['bonus_chips']} Chips",
        "perishable" in card and f"rounds left: {card['perishable']}",
        "debuff" in card and "debuffed",
        "face_down" in card and "key" in card and "face down",
    ]
    return card_in_words(card, stickers=True) + "".join(f" [{note}]" for note in notes if note)
