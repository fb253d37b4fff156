"""The numbers behind look-ahead's judgement.

Everything is priced in nats: a gain of 1 is as good as multiplying the build's score by e.
"""

from collections.abc import Mapping
from typing import final

from librt.vecs import vec

from balatro_engine.core.kinds import KINDS
from balatro_engine.core.poker import HAND_NAMES


def _by_item(values: Mapping[str, float], table: str) -> vec[float]:
    return vec[float]([values.get(f"{table}.{kind.key}", 0.0) for kind in KINDS])


@final
class Weights:
    """`benchmarks/search_priors.py` says what each one means, and where tuning starts it."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self.worth = _by_item(values, "worth")
        self.income = _by_item(values, "income")
        self.growth = _by_item(values, "growth")
        self.goal = vec[float]([values.get(f"goal.{name}", 0.0) for name in HAND_NAMES])
        self.now = values["now"]
        self.later = values["later"]
        self.horizon = values["horizon"]
        self.horizon_share = values["horizon_share"]
        self.level_rate = values["level_rate"]
        self.fade = values["fade"]
        self.blend = values["blend"]
        self.caution = values["caution"]
        self.enough = values["enough"]
        self.growth_ahead = values["growth_ahead"]
        self.per_hand = values["per_hand"]
        self.per_discard = values["per_discard"]
        self.per_hand_size = values["per_hand_size"]
        self.free_slot = values["free_slot"]
        self.eternal = values["eternal"]
        self.risk = values["risk"]
        self.risk_margin = values["risk_margin"]
        self.risk_width = values["risk_width"]
        self.boss_margin = values["boss_margin"]
        self.shop_gain = values["shop_gain"]
        self.dollar = values["dollar"]
        self.dollar_decay = values["dollar_decay"]
        self.interest = values["interest"]
        self.excess = values["excess"]
        self.resale = values["resale"]
        self.income_rounds = values["income_rounds"]
        self.joker_find = values["joker_find"]
        self.find_scale = values["find_scale"]
        self.shelf_find = values["shelf_find"]
        self.planet_find = values["planet_find"]
        self.arcana = values["arcana"]
        self.spectral = values["spectral"]
        self.standard = values["standard"]
        self.celestial = values["celestial"]
        self.swap_margin = values["swap_margin"]
        self.card_use = values["card_use"]
        self.card_held = values["card_held"]
        self.suit_match = values["suit_match"]
        self.rank_match = values["rank_match"]
        self.blue_seal = values["blue_seal"]
        self.purple_seal = values["purple_seal"]
        self.hold_tarot = values["hold_tarot"]
        self.skip = values["skip"]
        self.clear = values["clear"]
        self.near_miss = values["near_miss"]
        self.last_hand = values["last_hand"]
        self.spare_hand = values["spare_hand"]
        self.spare_discard = values["spare_discard"]
        self.round_growth = values["round_growth"]
        self.glass = values["glass"]
        self.dig = values["dig"]
