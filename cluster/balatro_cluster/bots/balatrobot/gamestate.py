"""A game as the API shows it, which is with nothing hidden."""

from collections.abc import Iterable

from balatro_cluster.bots.balatrobot.notes import Notes
from balatro_cluster.sessions.protocol import Json
from balatro_engine import HAND_NAMES, Game
from balatro_engine.catalogue import describe, name_of
from balatro_engine.core.cards import MAX_PLAYED, Card
from balatro_engine.core.items import CardOffer, Item
from balatro_engine.core.kinds import GROUP_NAMES, PACK
from balatro_engine.core.settings import STAKE_NAMES
from balatro_engine.core.state import BLIND_NAMES, BOSS
from balatro_engine.game import state_of
from balatro_engine.rules.antes import blind_kind, blind_target
from balatro_engine.rules.prices import price, sell_value
from balatro_engine.views import number
from balatro_envs.text.items import hand_values, modifiers_of, rule_of, skip_tag

IN_PACK = "SMODS_BOOSTER_OPENED"
MENU: Json = {"state": "MENU", "round_num": 0, "ante_num": 0, "money": 0, "won": False}
PACK_SLOTS = 2
_FLAGS = {"debuff": "debuff", "hidden": "face_down"}
# One for each hand type, from the worst. The cards in lower case do not score.
_EXAMPLES = (
    "HK s9 c7 d4 s2", "S8 D8 hk c6 h3", "HQ CQ S5 D5 c9", "S7 H7 C7 dj h2",
    "S9 H8 D7 C6 S5", "CK CT C8 C5 C3", "SJ HJ DJ C4 H4", "S6 H6 C6 D6 hq",
    "DT D9 D8 D7 D6", "S3 S3 H3 C3 D3", "HK HK HK H9 H9", "CQ CQ CQ CQ CQ",
)  # fmt: skip
_EXAMPLE_CARDS = [[("_".join(card.upper()), card.isupper()) for card in hand.split()] for hand in _EXAMPLES]


def state_name(game: Game) -> str:
    return IN_PACK if game.phase == "pack" else game.phase.upper()


def api_name(key: str) -> str:
    """Of a deck, an enhancement, an edition or a seal."""
    return key.removeprefix("b_").removeprefix("m_").upper()


class Gamestate:
    def __init__(self, game: Game, notes: Notes) -> None:
        self._game, self._notes = game, notes
        self._state, self._view = state_of(game), game.view(reveal=True)

    def whole(self) -> Json:
        view = self._view
        of_round = "hands_left", "discards_left", "discards_used", "reroll_cost", "chips"
        return {
            "state": state_name(self._game),
            "round_num": view["round"],
            "ante_num": view["ante"],
            "money": view["money"],
            "won": view["won"],
            "deck": api_name(view["deck"]),
            "stake": STAKE_NAMES[view["stake"] - 1].upper(),
            "seed": self._game.config()["seed"],
            "used_vouchers": _table({key: describe(key) for key in view["owned_vouchers"]}),
            "round": {"hands_played": view["hands_used"]} | {key: view[key] for key in of_round},
            "hands": {name: self._hand(hand, name) for hand, name in reversed([*enumerate(HAND_NAMES)])},
            "blinds": {name.lower(): self._blind(blind) for blind, name in enumerate(BLIND_NAMES)},
            **self._areas(),
        }

    def _hand(self, hand: int, name: str) -> Json:
        level = self._view["hand_levels"][name]
        chips, mult = hand_values(name, level)
        return {
            "order": len(HAND_NAMES) - hand,
            "level": level,
            "chips": number(chips),
            "mult": number(mult),
            "played": self._view["hand_plays"][name],
            "played_this_round": self._notes.round_plays.get(name, 0),
            "example": _EXAMPLE_CARDS[hand],
        }

    def _blind(self, blind: int) -> Json:
        state, view = self._state, self._view
        kind, status = blind_kind(state, blind), self._status(blind)
        tag = None if blind == BOSS else skip_tag(view, blind)
        return {
            "type": BLIND_NAMES[blind].upper(),
            "status": status,
            "name": kind.name,
            "effect": rule_of({"key": kind.key}, view) if blind == BOSS else "",
            "score": view["target"] if blind == state.blind else number(blind_target(state, blind)),
            "tag_name": name_of(tag["key"]) if tag else "",
            "tag_effect": rule_of(tag, view) if tag else "",
        }

    def _status(self, blind: int) -> str:
        if blind < self._state.blind:
            return "SKIPPED" if BLIND_NAMES[blind] in self._notes.skipped else "DEFEATED"
        phase = self._view.get("after_pack", self._view["phase"])
        if blind > self._state.blind or phase == "shop":
            return "UPCOMING"
        return {"blind_select": "SELECT", "round_eval": "DEFEATED"}.get(phase, "CURRENT")

    def _areas(self) -> Json:
        state, view = self._state, self._view
        areas = {
            "hand": self._area("hand", _as_items(state.hand), view["hand_size"], MAX_PLAYED),
            "jokers": self._area("jokers", state.jokers, state.joker_slots),
            "consumables": self._area("consumables", state.consumables, state.consumable_slots),
            "cards": self._area("draw_pile", _as_items(state.pile[: state.pile_size]), len(state.deck)),
        }
        if "forced_card" in view:
            forced = areas["hand"]["cards"][view["forced_card"]]
            forced["state"] = dict(forced["state"]) | {"highlight": True}
        if view.get("after_pack", view["phase"]) == "shop":
            areas["shop"] = self._area("shop", state.shop, state.shop_slots)
            areas["vouchers"] = self._area("vouchers", state.vouchers, max(1, len(state.vouchers)))
            areas["packs"] = self._area("packs", state.packs, PACK_SLOTS)
        if state.pack is not None:
            areas["pack"] = self._area("pack_cards", state.pack_cards, state.pack.size)
        return areas

    def _area(self, field: str, items: Iterable[Item], limit: int, selectable: int = 1) -> Json:
        cards = [self._card(item, shown) for item, shown in zip(items, self._view[field], strict=True)]
        return {"count": len(cards), "limit": limit, "highlighted_limit": selectable, "cards": cards}

    def _card(self, item: Item, shown: Json) -> Json:
        key, carried = shown["key"], modifiers_of(shown)
        if isinstance(item, CardOffer):
            enhancement = shown.get("enhancement")
            group = "ENHANCED" if enhancement else "DEFAULT"
            label = f"{api_name(enhancement or 'base').capitalize()} Card"
            # Bonus and Stone cards' own rules state their chips.
            chips = int(item.card.chips) - {"m_bonus": 30, "m_stone": 50}.get(enhancement or "", 0)
            value = {"suit": key[0], "rank": key[2], "effect": f"+{chips} Chips." if chips else ""}
        else:
            group, label = GROUP_NAMES[item.kind.group].upper(), item.kind.name
            value = {"effect": rule_of(shown, self._view)}
            if item.kind.group == PACK:
                key, group = f"{key}_{self._notes.artwork.get(item.id, 1)}", "BOOSTER"
        modifier: Json = {}
        if carried:
            rules = (f"{name_of(each)}: {describe(each)}" for each in carried)
            value["effect"] = " ".join((value["effect"], *rules)).strip()
            looks = ("seal", "edition", "enhancement")
            modifier = {name: api_name(shown[name]) for name in looks if name in shown}
            modifier |= {name: shown[name] for name in ("eternal", "perishable", "rental") if shown.get(name)}
        flags = {name: True for name, ours in _FLAGS.items() if ours in shown}
        return {
            "id": item.id,
            "key": key,
            "set": group,
            "label": label,
            "value": value,
            "modifier": _table(modifier),
            "state": _table(flags),
            "cost": {"buy": price(self._state, item), "sell": sell_value(self._state, item)},
        }


def _as_items(cards: Iterable[Card]) -> list[Item]:
    return [CardOffer(card) for card in cards]


def _table(fields: Json) -> Json | list[None]:
    """Lua cannot tell an empty object from an empty list, and clients have come to expect the list."""
    return fields or []
