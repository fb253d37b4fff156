"""The fields that we read from the real game's save, under the game's own names. The rest are ignored."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from balatro_engine.catalogue import keys
from balatro_engine.core.cards import EDITION_KEYS, ENHANCEMENT_KEYS, FACES, RANK_NAMES, SEAL_KEYS, SUIT_NAMES
from balatro_engine.core.kinds import BY_KEY
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.core.rng import checked_stream_value
from balatro_engine.errors import InvalidGame
from balatro_engine.storage.lua_table import LuaTable
from balatro_engine.storage.view_schema import MAX_ITEMS, Ante, Count, Small, first_problem

GAME_VERSION = "1.0.1"
MAX_STREAMS = 20_000

T = TypeVar("T")


def _in_plain_game(*known: str) -> AfterValidator:
    def check(key: str) -> str:
        if key not in known:
            raise ValueError(f"{key[:60]!r} is not in the plain game, and what mods add cannot be played")
        return key

    return AfterValidator(check)


def _as_list(table: object) -> object:
    """A Lua list has the keys 1 to n, in any order."""
    if not isinstance(table, dict) or any(place not in table for place in range(1, len(table) + 1)):
        raise ValueError("it is not a list")
    return [table[place] for place in range(1, len(table) + 1)]


def _without_artwork(key: str) -> str:
    """A pack's key ends with the number of its picture."""
    return key.rstrip("0123456789").removesuffix("_") if key.startswith("p_") else key


def _voucher_on_offer(voucher: object) -> object:
    """Steamodded keeps a list, with a `spawn` table that says which are still unsold."""
    if not isinstance(voucher, dict):
        return voucher
    key, unsold = voucher.get(1), voucher.get("spawn")
    return key if isinstance(key, str) and isinstance(unsold, dict) and unsold.get(key) else None


def _boss_counts(counts: object) -> object:
    """Steamodded may split them by the kind of blind."""
    return counts.get("boss", counts) if isinstance(counts, dict) else counts


def _streams_only(table: object) -> object:
    if not isinstance(table, dict):
        return table
    return {name: value for name, value in table.items() if name not in ("seed", "hashed_seed")}


def _at(*path: str, default: object = ...) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


LuaList = Annotated[list[T], BeforeValidator(_as_list)]
HandName = Annotated[str, _in_plain_game(*HAND_NAMES)]
Suit = Annotated[str, _in_plain_game(*SUIT_NAMES)]
Rank = Annotated[str, _in_plain_game(*RANK_NAMES)]
Blind = Annotated[str, _in_plain_game("", *keys("blind"))]
Tag = Annotated[str, _in_plain_game(*keys("tag"))]
Voucher = Annotated[str, _in_plain_game(*keys("voucher"))]


class SavedCard(BaseModel):
    """Any card or item. `center` is an item's key, or a playing card's enhancement."""

    center: Annotated[
        str, AfterValidator(_without_artwork), _in_plain_game(*BY_KEY, *ENHANCEMENT_KEYS[1:])
    ] = _at("save_fields", "center")
    face: Annotated[str, _in_plain_game(*(face.key() for face in FACES))] | None = _at(
        "save_fields", "card", default=None
    )
    sort_id: int  # Its age, which orders shuffles and random picks.
    first_suit: float = _at("base", "suit_nominal_original", default=0.0)
    edition: Annotated[str, _in_plain_game(*EDITION_KEYS[1:])] | None = _at("edition", "type", default=None)
    seal: Annotated[str, _in_plain_game(*SEAL_KEYS[1:])] | None = None
    debuff: bool = False
    facing: Literal["front", "back"] = "front"
    extra_value: Count = _at("ability", "extra_value", default=0)
    hands_played_at_create: Count = _at("ability", "hands_played_at_create", default=0)
    ability: dict[Any, Any]
    # These are only compared with the plain game's.
    cost: Any = None
    base_cost: Any = None
    edition_table: Any = _at("edition", default=None)


class Area(BaseModel):
    cards: Annotated[LuaList[SavedCard], Field(max_length=MAX_ITEMS)] = []


class LimitedArea(Area):
    """`limit` already counts the jokers, the tags and the boss."""

    plain_limit: int | None = _at("config", "card_limit", default=None)
    steamodded_limit: int | None = _at("config", "card_limits", "total_slots", default=None)
    sort: str = _at("config", "sort", default="desc")

    @property
    def limit(self) -> int | None:
        return self.plain_limit if self.steamodded_limit is None else self.steamodded_limit


class Areas(BaseModel):
    deck: Area
    hand: LimitedArea
    discard: Area = Area()
    play: Area = Area()
    jokers: LimitedArea
    consumeables: LimitedArea
    shop_jokers: Area = Area()
    shop_vouchers: Area = Area()
    shop_booster: Area = Area()

    def all_cards(self) -> list[SavedCard]:
        return [card for _, area in self for card in area.cards]


class CurrentBlind(BaseModel):
    """Its key is empty between rounds. The last three fields can be left over from earlier bosses."""

    config_blind: Blind = ""
    chips: float = 0.0
    disabled: bool = False
    only_hand: HandName | bool = False
    hands_sub: int | None = None
    discards_sub: int | None = None


class RoundResets(BaseModel):
    ante: Ante
    hands: int
    discards: int
    temp_handsize: int = 0
    temp_reroll_cost: int | None = None
    boss_rerolled: bool = False
    boss: Blind = _at("blind_choices", "Boss")
    small_tag: Tag = _at("blind_tags", "Small")
    big_tag: Tag = _at("blind_tags", "Big")
    blind_states: dict[str, str]


class CurrentRound(BaseModel):
    hands_left: int
    discards_left: int
    hands_played: int
    discards_used: int
    dollars: int = 0
    reroll_cost: int
    reroll_cost_increase: int = 0
    free_rerolls: int = 0
    voucher: Annotated[Voucher | None, BeforeValidator(_voucher_on_offer)] = None
    most_played_poker_hand: HandName
    idol_rank: Rank = _at("idol_card", "rank")
    idol_suit: Suit = _at("idol_card", "suit")
    mail_rank: Rank = _at("mail_card", "rank")
    ancient_suit: Suit = _at("ancient_card", "suit")
    castle_suit: Suit = _at("castle_card", "suit")


class HandRecord(BaseModel):
    level: int
    played: int
    played_this_round: int = 0


class OrbitalChoices(BaseModel):
    Small: HandName
    Big: HandName


class SavedRun(BaseModel):
    stake: int
    dollars: int
    round: int
    chips: float
    won: bool = False
    win_ante: Ante
    skips: int
    hands_played: Count
    unused_discards: int
    ecto_minus: int = 1
    starting_deck_size: int
    blind_on_deck: Literal["Small", "Big", "Boss"] = "Small"
    round_resets: RoundResets
    current_round: CurrentRound
    hands: dict[HandName, HandRecord]
    last_hand_played: HandName | None = None
    used_vouchers: dict[Voucher, bool] = {}
    used_jokers: dict[str, bool] = {}
    bosses_used: Annotated[dict[str, Small], BeforeValidator(_boss_counts)]
    gros_michel_extinct: bool = _at("pool_flags", "gros_michel_extinct", default=False)
    first_shop_buffoon: bool = False
    orbital_choices: dict[Ante, OrbitalChoices] = {}
    consumeable_usage: dict[str, Any] = {}
    tarots_used: int = _at("consumeable_usage_total", "tarot", default=0)
    last_tarot_planet: str | None = None
    seed: str = _at("pseudorandom", "seed")
    pseudorandom: Annotated[
        dict[str, Annotated[float, AfterValidator(checked_stream_value)]],
        Field(max_length=MAX_STREAMS),
        BeforeValidator(_streams_only),
    ]


class HeldTag(BaseModel):
    key: Tag


class Save(BaseModel):
    state: int = _at("STATE")
    deck: Annotated[str, _in_plain_game(*keys("deck"))] = _at("BACK", "key")
    areas: Areas = _at("cardAreas")
    blind: CurrentBlind = _at("BLIND")
    run: SavedRun = _at("GAME")
    tags: Annotated[LuaList[HeldTag], Field(max_length=MAX_ITEMS)] = []
    opened_pack: int | None = _at("ACTION", "card", default=None)  # Its `sort_id`.


def parse_save(table: LuaTable) -> Save:
    run, version = table.get("GAME"), table.get("VERSION", GAME_VERSION)
    if not isinstance(run, dict):
        raise InvalidGame("this Balatro file holds no run: a run is in the file `save.jkr`")
    if run.get("challenge"):
        raise InvalidGame(
            f"this save is of the challenge {run['challenge']!r:.60}, and challenges cannot be played"
        )
    if not str(version).startswith(GAME_VERSION):
        raise InvalidGame(f"this save is from Balatro {version!r:.60}, and only {GAME_VERSION} can be played")
    try:
        return Save.model_validate(table)
    except ValidationError as error:
        raise InvalidGame(f"save: {first_problem(error)}") from None
