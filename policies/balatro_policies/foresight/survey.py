"""What a seed offers, ante by ante, to a player who beats every blind and buys nothing."""

from typing import Any

from balatro_engine import Game
from balatro_engine.core.kinds import PACK, TAG
from balatro_engine.core.state import BLIND_NAMES, BOSS
from balatro_engine.foresight.tour import Survey, beat_blind
from balatro_engine.game import state_of
from balatro_engine.views import item_view

Json = dict[str, Any]


def survey(seed: str, deck: str, stake: int | str, antes: int, rerolls: int) -> list[Json]:
    """Items are spelled as in a game's view. Each shop is rerolled `rerolls` times to show its queue."""
    state = state_of(Game(seed, deck, stake, endless=True))
    listed = []
    for _ in range(antes):
        tour = Survey(state, rerolls)
        tour.walk_to_boss()
        offers = [
            (offer, {"key": offer.kind.key, "cards": [item_view(state, item, True) for item in offer.items]})
            for offer in tour.offers
        ]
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
