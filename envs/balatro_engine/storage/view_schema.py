"""The fields of a view and their limits. A field left out is None or empty here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    model_validator,
)

from balatro_engine.catalogue import ALL_UNLOCKED, MAX_ANTE, unknown
from balatro_engine.core.cards import ENHANCEMENT_KEYS, MAX_HAND
from balatro_engine.core.items import PERISHABLE_ROUNDS
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.errors import InvalidGame

MAX_ITEMS = 2000  # In any one pile or row.
MIN_ANTE = -10
MAX_ALLOWANCE = 1000  # Of hands, discards and hand size, which set how much look-ahead works.


def _one_of(what: str, known: tuple[str, ...]) -> AfterValidator:
    def check(text: str) -> str:
        if text not in known:
            raise unknown(what, text, known)
        return text

    return AfterValidator(check)


def _not_negative(score: float) -> float:
    if score < 0:
        raise ValueError("must not be negative")
    return score


def _bounded_hand_size(counters: dict[str, float]) -> dict[str, float]:
    if counters.get("hand_size", 0) > MAX_ALLOWANCE:
        raise ValueError(f"hand_size must be at most {MAX_ALLOWANCE}")
    return counters


Count = Annotated[int, Field(ge=0, le=10**9)]
Money = Annotated[int, Field(ge=-(10**12), le=10**12)]
Small = Annotated[int, Field(ge=0, le=1000)]
Slots = Annotated[int, Field(ge=0, le=2 * MAX_ITEMS)]
Allowance = Annotated[int, Field(ge=-MAX_ALLOWANCE, le=MAX_ALLOWANCE)]
Ante = Annotated[int, Field(ge=MIN_ANTE, le=MAX_ANTE + 1)]
Score = Annotated[float, AfterValidator(_not_negative)]
Counters = Annotated[dict[str, Annotated[float, Field(ge=0, le=1e12)]], AfterValidator(_bounded_hand_size)]
HandName = Annotated[str, _one_of("hand type", HAND_NAMES)]
Keys = Annotated[list[str], Field(max_length=MAX_ITEMS)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Origin:
    """What a real save tells of a card and no view shows. No JSON can spell it."""

    id: int
    first_suit: int | None
    extra_sell: int


class CardView(Strict):
    """Any card or item. A bare key may stand for one."""

    key: str | None = None
    enhancement: Annotated[str, _one_of("enhancement", ENHANCEMENT_KEYS[1:])] | None = None
    edition: Literal["foil", "holo", "polychrome", "negative"] | None = None
    seal: Literal["Red", "Blue", "Gold", "Purple"] | None = None
    bonus_chips: Count = 0
    played_this_ante: bool = False
    debuff: bool = False
    face_down: bool = False
    eternal: bool = False
    perishable: Annotated[int, Field(ge=0, le=PERISHABLE_ROUNDS)] | None = None
    rental: bool = False
    no_slot: bool = False
    counters: Counters | None = None
    target: str | None = None
    cost: Count | None = None
    free: bool = False
    sell: Count | None = None
    origin: InstanceOf[Origin] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_key(cls, given: object) -> object:
        return {"key": given} if isinstance(given, str) else given


Items = Annotated[list[CardView], Field(max_length=MAX_ITEMS)]


class LastHand(Strict):
    type: HandName
    score: Score = 0.0


class View(Strict):
    deck: str = "b_red"
    stake: Allowance | str = 1
    hand_sort: str = "rank"
    ante_start: int = 1
    ante_end: int = FINAL_ANTE
    endless: bool = False
    hand_order: Keys | None = None
    profile: str | Keys = ALL_UNLOCKED

    phase: Literal["blind_select", "selecting_hand", "round_eval", "shop", "pack", "game_over"] | None = None
    won: bool = False
    ante: Ante | None = None
    round: Count = 0
    money: Money | None = None
    blind: Literal["Small", "Big", "Boss"] | None = None
    boss: str | None = None
    boss_disabled: bool = False
    boss_rerolled: bool = False
    boss_took: Small = 0
    skip_tags: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    orbital_hands: Annotated[list[HandName | None], Field(min_length=2, max_length=2)] | None = None
    ante_voucher: str | None = None

    chips: Score = 0.0
    target: Score | None = None
    payout: Count = 0
    hands_left: Small | None = None
    discards_left: Small | None = None
    hands_used: Small = 0
    discards_used: Small = 0
    round_hands: Annotated[list[HandName], Field(max_length=len(HAND_NAMES))] = Field(default_factory=list)
    last_hand: LastHand | None = None
    forced_card: Small | None = None

    hands_per_round: Allowance | None = None
    discards_per_round: Allowance | None = None
    hand_size: Allowance | None = None
    round_hand_size: Allowance = 0
    joker_slots: Slots | None = None
    consumable_slots: Slots | None = None

    hand: Annotated[list[CardView], Field(max_length=MAX_HAND)] | None = None
    unseen: Items | None = None
    draw_pile: Items | None = None
    draw_pile_count: Count | None = None
    discard_pile: Items = Field(default_factory=list)
    jokers: Items = Field(default_factory=list)
    unseen_jokers: Items = Field(default_factory=list)
    consumables: Items | None = None
    consumable_count: Count | None = None
    tags: Keys = Field(default_factory=list)
    owned_vouchers: Keys | None = None
    hand_levels: dict[HandName, Annotated[int, Field(ge=1, le=10**9)]] = Field(default_factory=dict)
    hand_plays: dict[HandName, Count] = Field(default_factory=dict)

    shop: Items = Field(default_factory=list)
    vouchers: Items = Field(default_factory=list)
    packs: Items = Field(default_factory=list)
    reroll_cost: Count | None = None
    rerolls_paid: Count = 0
    free_rerolls: Small | None = None
    rerolls_from_zero: bool = False
    shop_seen: bool | None = None
    pack: str | None = None
    pack_cards: Items = Field(default_factory=list)
    picks_left: Annotated[int, Field(ge=1, le=MAX_ITEMS)] | None = None
    after_pack: Literal["shop", "blind_select"] = "shop"

    ox_hand: HandName = HAND_NAMES[0]
    skips: Count = 0
    unused_discards: Count = 0
    tarots_used: Count = 0
    planets_used: Keys = Field(default_factory=list)
    last_consumable: str | None = None
    ectoplasms_used: Small = 0
    starting_deck_size: Count | None = None
    gros_michel_extinct: bool = False
    bosses_drawn: Keys | None = None


def parse_view(given: object) -> View:
    if not isinstance(given, Mapping):
        raise InvalidGame(f"a view is a dict, not a {type(given).__name__}")
    try:
        return View.model_validate(dict(given))
    except ValidationError as error:
        raise InvalidGame(f"view: {first_problem(error)}") from None


def first_problem(error: ValidationError) -> str:
    first = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(str(part)[:60] for part in first["loc"])
    if first["type"] == "extra_forbidden":
        fields = list((View if len(first["loc"]) == 1 else CardView).model_fields)
        return f"{place}: {unknown('field', str(first['loc'][-1]), fields)}"
    return f"{place}: {first['msg'].removeprefix('Value error, ')}"
