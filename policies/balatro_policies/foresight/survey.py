"""What a seed offers, ante by ante, to a player who beats every blind and buys nothing."""

from typing import Any

from balatro_engine import HAND_NAMES, Game
from balatro_engine.core.kinds import PACK, PLANET, TAG
from balatro_engine.core.state import BLIND_NAMES, BOSS, State, bumped
from balatro_engine.foresight.tour import Offer, Survey, beat_blind
from balatro_engine.game import state_of
from balatro_engine.rules.shop import owns_voucher
from balatro_engine.views import item_view

Json = dict[str, Any]


def survey(game: Game, antes: int, rerolls: int, most_played: str | None) -> list[Json]:
    """Of a new endless game. Items are spelled as in its view. Each shop is rerolled to show its queue."""
    state = state_of(game.clone())
    if most_played:
        state.plays = bumped(state.plays, HAND_NAMES.index(most_played), 1)
    listed = []
    for _ in range(antes):
        tour = Survey(state, rerolls)
        tour.walk_to_boss()
        offers = [(offer, {"key": offer.kind.key, "cards": _cards(state, offer)}) for offer in tour.offers]
        assert state.voucher is not None and state.blind == BOSS
        listed.append(
            {
                "ante": state.ante,
                "boss": state.boss.key,
                "voucher": state.voucher.key,
                "tags": [view for offer, view in offers if offer.kind.group == TAG],
                "shop_queue": [item_view(state, item, True) for item in tour.queue],
                "packs": [
                    view | {"before": BLIND_NAMES[offer.blind]}
                    for offer, view in offers
                    if offer.kind.group == PACK
                ],
            }
        )
        beat_blind(state)
    return listed


def _cards(state: State, offer: Offer) -> list[Json]:
    cards = [item_view(state, item, True) for item in offer.items]
    # With no hand counted, Telescope has dealt Eris. That is in no pool, so it displaces no other card.
    telescope = owns_voucher(state, "v_telescope") and not any(state.plays)
    if telescope and cards and offer.items[0].kind.group == PLANET:
        cards[0] = {"key": None}
    return cards
