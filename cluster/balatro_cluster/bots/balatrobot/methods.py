"""The API's methods. Each makes the API's own checks, and leaves the rest of the rules to the engine."""

from collections.abc import Callable
from typing import TypeVar, cast

from balatro_cluster.bots.balatrobot import edits
from balatro_cluster.bots.balatrobot.gamestate import IN_PACK, MENU, Gamestate, api_name, state_name
from balatro_cluster.bots.balatrobot.notes import Notes, Saves
from balatro_cluster.bots.balatrobot.rpc import (
    Fault,
    Method,
    Refusal,
    openrpc,
    require,
    require_allowed,
    require_state,
)
from balatro_cluster.bots.seat import Seat
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.sessions.session import Header, new_game
from balatro_engine import catalogue
from balatro_engine.core.cards import MAX_PLAYED
from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import ConsumableKind
from balatro_engine.core.settings import STAKE_NAMES
from balatro_engine.core.state import BOSS, State
from balatro_engine.game import state_of
from balatro_engine.rules.legality import forced_mask, room_refusal
from balatro_engine.rules.prices import affordable, price

HAND, SHOP = "SELECTING_HAND", "SHOP"
# The real game passes through more states than ours, and the refusal of `save` names them all.
_IN_A_RUN = (
    HAND, "HAND_PLAYED", "DRAW_TO_HAND", "GAME_OVER", SHOP, "PLAY_TAROT", "BLIND_SELECT", "ROUND_EVAL",
    "TAROT_PACK", "PLANET_PACK", "SPECTRAL_PACK", "STANDARD_PACK", "BUFFOON_PACK", "NEW_ROUND", IN_PACK,
)  # fmt: skip
_METHODS: dict[str, Method] = {}
_Function = TypeVar("_Function", bound=Callable[..., Json | None])


class Port:
    """What one port serves: the menu, or a game."""

    def __init__(self, seat: Seat, saves: Saves) -> None:
        self.seat, self.saves, self.notes = seat, saves, Notes()

    @property
    def state(self) -> State:
        return state_of(self.seat.game)

    def call(self, name: str, params: Json) -> Json:
        """A method with no result of its own answers with the gamestate."""
        require(name in _METHODS, f"Unknown method: {name:.60}")
        method = _METHODS[name]
        arguments = method.arguments(params)
        state = state_name(self.seat.game) if self.seat.occupied else "MENU"
        needs = f"Method '{name}' requires one of these states: {', '.join(method.states)}"
        require_state(not method.states or state in method.states, needs)
        try:
            result = method.function(self, **arguments)
        except SessionError as error:
            fault = Fault.BAD_REQUEST if error.code == Code.INVALID_CONFIG else Fault.NOT_ALLOWED
            raise Refusal(str(error), fault) from None
        return result or (Gamestate(self.seat.game, self.notes).whole() if self.seat.occupied else MENU)

    def move(self, kind: str, **arguments: object) -> None:
        self.seat.step({"type": kind, **arguments})
        self.notes.follow(kind, self.seat.game.view())


def _method(*states: str, name: str = "") -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        _METHODS[name or function.__name__] = Method(function, states)
        return function

    return register


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None and value is not False}


def _one_of(none: str, several: str, **values: object) -> str:
    given = _given(**values)
    require(len(given) == 1, several if given else none)
    return next(iter(given))


def _check_indices(indices: list[int], size: int, out_of_range: str, area: str = "hand") -> None:
    """`out_of_range` has a place for the index."""
    for place, index in enumerate(indices):
        require(0 <= index < size, out_of_range.format(index))
        require(index not in indices[:place], f"Duplicate index in {area}: {index}")


@_method()
def health(port: Port) -> Json:
    """Tells that the server is up."""
    return {"status": "ok"}


@_method(name="rpc.discover")
def discover(port: Port) -> Json:
    """Describes the methods."""
    return openrpc(_METHODS)


@_method()
def gamestate(port: Port) -> None:
    """Shows the game."""


@_method()
def menu(port: Port) -> None:
    """Leaves the game."""
    port.seat.leave()


@_method("MENU")
def start(port: Port, deck: str, stake: str, seed: str | None = None) -> None:
    """Starts a run, which goes on after it is won."""
    decks, stakes = list(map(api_name, catalogue.keys("deck"))), [name.upper() for name in STAKE_NAMES]
    for what, name, names in ("deck", deck, decks), ("stake", stake, stakes):
        require(name in names, f"Invalid {what} enum. Must be one of: {', '.join(names)}")
    config = {"deck": deck, "stake": stake, "endless": True} | _given(seed=seed or None)
    port.seat.begin(Header.of(config, new_game(config)))
    port.notes = Notes()


@_method("BLIND_SELECT")
def select(port: Port) -> None:
    """Plays the next blind."""
    port.move("select_blind")


@_method("BLIND_SELECT")
def skip(port: Port) -> None:
    """Skips the next blind, for its tag."""
    require_allowed(port.state.blind != BOSS, "Cannot skip Boss blind")
    port.move("skip_blind")


@_method(HAND)
def play(port: Port, cards: list[int]) -> None:
    """Plays cards from the hand."""
    port.move("play", cards=_selection(port.state, "play", cards))


@_method(HAND)
def discard(port: Port, cards: list[int]) -> None:
    """Discards cards from the hand."""
    require(port.state.discards_left > 0, "No discards left")
    port.move("discard", cards=_selection(port.state, "discard", cards))


def _selection(state: State, verb: str, cards: list[int]) -> list[int]:
    require(cards, f"Must provide at least one card to {verb}")
    require(len(cards) <= MAX_PLAYED, f"You can only {verb} {MAX_PLAYED} cards")
    _check_indices(cards, len(state.hand), "Invalid card index: {}")
    # Cerulean Bell's card is selected already, and bots do not expect to be refused for leaving it out.
    forced = [int(forced_mask(state)).bit_length() - 1] if forced_mask(state) else []
    return list(dict.fromkeys(forced + cards))[:MAX_PLAYED]


@_method("ROUND_EVAL")
def cash_out(port: Port) -> None:
    """Takes the round's pay, and enters the shop."""
    port.move("cash_out")


@_method(SHOP)
def buy(port: Port, card: int | None = None, voucher: int | None = None, pack: int | None = None) -> None:
    """Buys one thing."""
    state = port.state
    what = _one_of(
        "Invalid arguments. You must provide one of: card, voucher, pack",
        "Invalid arguments. Cannot provide more than one of: card, voucher, or pack",
        card=card, voucher=voucher, pack=pack,
    )  # fmt: skip
    index = card or voucher or pack or 0
    area, offers, empty = {
        "card": ("shop", state.shop, "No jokers/consumables/cards in the shop. Reroll to restock the shop"),
        "voucher": ("voucher", state.vouchers, "No vouchers to redeem. Defeat boss blind to restock"),
        "pack": ("pack", state.packs, "No packs to open"),
    }[what]
    require(len(offers), empty)
    available = f"Available{' cards' * (what == 'card')}: {len(offers)}"
    _check_indices([index], len(offers), f"{what.capitalize()} index out of range. Index: {{}}, {available}")
    cost = price(state, offers[index])
    require(affordable(state, cost), f"Card is not affordable. Cost: {cost}, Available money: {state.money}")
    if what == "card" and room_refusal(state, offers[index]):
        row = "joker" if isinstance(offers[index], Joker) else "consumable"
        raise Refusal(f"Cannot purchase {row} card, {_full(state, row)}")
    port.move("buy", area=area, index=index)


def _full(state: State, row: str) -> str:
    held, slots = len(getattr(state, f"{row}s")), getattr(state, f"{row}_slots")
    return f"{row} slots are full. Current: {held}, Limit: {slots}"


@_method(SHOP)
def reroll(port: Port) -> None:
    """Pays for new cards on the shelf."""
    state = port.state
    require_allowed(affordable(state, state.reroll_cost), "Not enough dollars to reroll")
    port.move("reroll")


@_method(SHOP)
def next_round(port: Port) -> None:
    """Leaves the shop."""
    port.move("next_round")


@_method(IN_PACK)
def pack(port: Port, card: int | None = None, skip: bool = False, targets: list[int] | None = None) -> None:
    """Picks a card from the open pack, or skips the rest."""
    _one_of(
        "Invalid arguments. You must provide one of: card, skip",
        "Invalid arguments. Cannot provide both card and skip",
        card=card, skip=skip,
    )  # fmt: skip
    if card is None:
        return port.move("skip_pack")
    state = port.state
    size = len(state.pack_cards)
    _check_indices([card], size, f"Card index out of range. Index: {{}}, Available cards: {size}")
    item, chosen = state.pack_cards[card], []
    kind = item.kind
    if isinstance(item, Joker):
        require_allowed(not room_refusal(state, item), f"Cannot select joker, {_full(state, 'joker')}")
    elif isinstance(kind, ConsumableKind) and kind.targets:
        chosen, size = targets or [], len(state.hand)
        count = f"exactly {kind.targets}" if kind.min_targets == kind.targets else f"1-{kind.targets}"
        wanted = f"Card '{kind.key}' requires {count} target card(s). Provided: {len(chosen)}"
        require(kind.min_targets <= len(chosen) <= kind.targets, wanted)
        _check_indices(chosen, size, f"Target card index out of range. Index: {{}}, Hand size: {size}")
    elif kind.key == "c_ankh":
        require_allowed(len(state.jokers), "Card 'c_ankh' requires at least 1 joker. Current: 0")
    return port.move("pick", index=card, cards=chosen)


@_method(HAND, SHOP)
def sell(port: Port, joker: int | None = None, consumable: int | None = None) -> None:
    """Sells one thing."""
    area = _one_of(
        "Must provide exactly one of: joker or consumable", "Can only sell one item at a time",
        joker=joker, consumable=consumable,
    )  # fmt: skip
    index, size = joker or consumable or 0, len(getattr(port.state, f"{area}s"))
    require_allowed(size, f"No {area}s available to sell")
    _check_indices([index], size, f"Index out of range for {area}: {{}}")
    port.move("sell", area=area, index=index)


@_method(HAND, SHOP)
def use(port: Port, consumable: int, cards: list[int] | None = None) -> None:
    """Uses a consumable, on cards in the hand if it takes any."""
    state = port.state
    _check_indices([consumable], len(state.consumables), "Consumable index out of range: {}")
    kind = cast(ConsumableKind, state.consumables[consumable].kind)
    named, chosen = f"Consumable '{kind.name}'", (cards or []) if kind.targets else []
    if kind.targets:
        needs = f"{named} requires card selection"
        require_state(len(state.hand), f"{needs} and can only be used in {HAND} state")
        require(chosen, needs)
        _check_indices(chosen, len(state.hand), "Card index out of range: {}")
        count = f"{'exactly' if kind.min_targets == kind.targets else 'at most'} {kind.targets}"
        fits = kind.min_targets <= len(chosen) <= kind.targets
        require(fits, f"{named} requires {count} cards (provided: {len(chosen)})")
    try:
        port.move("use", index=consumable, cards=chosen)
    except SessionError as error:
        raise Refusal(f"{named} cannot be used at this time ({error})", Fault.NOT_ALLOWED) from None


@_method(HAND, SHOP, IN_PACK)
def rearrange(
    port: Port,
    hand: list[int] | None = None,
    jokers: list[int] | None = None,
    consumables: list[int] | None = None,
) -> None:
    """Puts one row into a new order, which is given as its cards' present indices."""
    row = _one_of(
        "Must provide exactly one of: hand, jokers, or consumables", "Can only rearrange one type at a time",
        hand=hand, jokers=jokers, consumables=consumables,
    )  # fmt: skip
    order, size = hand or jokers or consumables or [], len(getattr(port.state, row))
    if row == "hand":
        require_state(port.seat.game.phase != "shop", "Can only rearrange hand during hand selection")
        no_hand = "No cards to rearrange. You can only rearrange hand in Arcana and Spectral packs."
        require_allowed(size, no_hand)
    require(len(order) == size, f"Must provide exactly {size} indices for {row}")
    _check_indices(order, size, f"Index out of range for {row}: {{}}", row)
    if order:
        port.move("move", area=row.removesuffix("s"), order=order)


@_method(name="set")
def set_values(
    port: Port,
    money: int | None = None,
    chips: int | None = None,
    ante: int | None = None,
    round: int | None = None,
    hands: int | None = None,
    discards: int | None = None,
    shop: bool = False,
) -> None:
    """Overwrites numbers, or stocks the shop again. The game then enters no leaderboard."""
    require_state(port.seat.occupied, "Can only set during an active run")
    numbers = _given(money=money, chips=chips, ante=ante, round=round, hands=hands, discards=discards)
    require(numbers or shop, "Must provide at least one field to set")
    game = port.seat.game
    edits.set_numbers(state_of(game), numbers)
    if shop:
        edits.restock(state_of(game))
    port.seat.edit(game)


@_method(HAND, SHOP, "ROUND_EVAL")
def add(
    port: Port,
    key: str,
    seal: str | None = None,
    edition: str | None = None,
    enhancement: str | None = None,
    eternal: bool = False,
    perishable: int | None = None,
    rental: bool = False,
) -> None:
    """Makes a card out of nothing. The game then enters no leaderboard."""
    traits = _given(seal=seal, edition=edition, enhancement=enhancement)
    traits |= _given(eternal=eternal, perishable=perishable, rental=rental)
    game = port.seat.game
    edits.add_card(state_of(game), port.notes, key, traits)
    port.seat.edit(game)


@_method(*_IN_A_RUN)
def save(port: Port, path: str) -> Json:
    """Writes the game to a file in the server's folder of saves."""
    port.saves.save(path, port.seat.game, port.notes)
    return {"success": True, "path": path}


@_method()
def load(port: Port, path: str) -> Json:
    """Plays on from a file in the server's folder of saves. The game then enters no leaderboard."""
    game, port.notes = port.saves.load(path)
    edits.make_endless(state_of(game))
    port.seat.begin(Header.starting_at(game))
    return {"success": True, "path": path}


@_method()
def screenshot(port: Port, path: str) -> None:
    """Always fails."""
    raise Refusal("This server has no screen to take a picture of", Fault.INTERNAL_ERROR)
