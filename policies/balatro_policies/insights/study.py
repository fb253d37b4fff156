"""Goes through one played game, and notes what the agent made of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from balatro_engine import Action, Game
from balatro_envs.replays.words import blind_name
from balatro_policies.agent import Agent
from balatro_policies.insights.offers import GROUPS, Offer, View, chances_in, offers_in, taken_by
from balatro_policies.play import PlayedGame

_SUREST = 1e-3


@dataclass
class Valued:
    key: str
    ante: int
    gain: float  # From taking it, against moving on.
    taken: bool = False


class Pairing(NamedTuple):
    offered: str
    held: str
    bonus: float  # What holding the one added to the worth of the other.


@dataclass
class GameStudy:
    won: bool
    ante: int
    ending: str
    offers: list[Valued] = field(default_factory=list)
    pairings: list[Pairing] = field(default_factory=list)
    growth: dict[int, dict[str, int]] = field(default_factory=dict)  # As each ante's first round began.
    blinds: list[str] = field(default_factory=list)  # Those that it played.


def study(played: PlayedGame, agent: Agent) -> GameStudy:
    """An offer is valued once, at the first moment at which the agent could take it."""
    found = GameStudy(played.won, played.ante, played.ending)
    game, shelves, packs = Game(**played.config), 0, 0
    valued: dict[tuple[Offer, object], Valued] = {}
    agent.reset(0)
    for move in map(Action.from_dict, played.moves):
        if game.won:
            break
        if game.phase not in ("selecting_hand", "round_eval"):
            view = game.view()
            ante = view["ante"]
            # What tells one offer of an item from the next. A voucher stays on sale for its whole ante.
            times = {
                "shop": shelves,
                "pack_cards": packs,
                "vouchers": ante,
                "skip_tags": (ante, view["blind"]),
            }
            new = {offer for offer in offers_in(view) if (offer, times[offer.row]) not in valued}
            if new and (chances := chances_in(game, agent)):
                for offer in (within_reach := sorted(new & chances.taking.keys())):
                    gain = chances.taking[offer] - chances.moving_on
                    valued[offer, times[offer.row]] = Valued(offer.key, max(1, ante), gain)
                found.pairings += _pairings(view, within_reach, agent)
            if (taken := taken_by(move, view)) and (taken, times[taken.row]) in valued:
                valued[taken, times[taken.row]].taken = True
            if move.type == "select_blind":
                found.growth.setdefault(max(1, ante), _growth(view))
                found.blinds.append(blind_name(view))
        was_in_pack = game.phase == "pack"
        game.step(move)
        shelves += move.type in ("reroll", "cash_out")
        packs += game.phase == "pack" and not was_in_pack
    found.offers = list(valued.values())
    return found


def _growth(view: View) -> dict[str, int]:
    cards = view["unseen"] + view["discard_pile"]
    improved = sum(not card.keys().isdisjoint(("enhancement", "edition", "seal")) for card in cards)
    level = max(view["hand_levels"].values())
    return {"money": view["money"], "best_level": level, "deck_size": len(cards), "improved_cards": improved}


def _pairings(view: View, offers: list[Offer], agent: Agent) -> Iterator[Pairing]:
    """Each joker on offer is valued with and without each joker that is held.

    There is a free slot both times, so that no sale blurs it. Gains are compared in log-odds, since the
    position without a joker is also a worse one.
    """
    offers, jokers = [offer for offer in offers if GROUPS[offer.key] == "joker"], view["jokers"]
    if not (offers and jokers):
        return
    slots = view["joker_slots"]
    whole = chances_in(Game.from_view({**view, "joker_slots": slots + 1}), agent, with_sales=False)
    for place, held in enumerate(jokers):
        fewer = {**view, "jokers": jokers[:place] + jokers[place + 1 :]}
        if whole and not held.get("debuff") and (less := chances_in(Game.from_view(fewer), agent, False)):
            for offer in offers:
                if offer in whole.taking and offer in less.taking:
                    gain_alone = _logit(less.taking[offer]) - _logit(less.moving_on)
                    expected = 1 / (1 + math.exp(-_logit(whole.moving_on) - gain_alone))
                    yield Pairing(offer.key, held["key"], whole.taking[offer] - expected)


def _logit(chance: float) -> float:
    chance = min(1 - _SUREST, max(_SUREST, chance))
    return math.log(chance / (1 - chance))
