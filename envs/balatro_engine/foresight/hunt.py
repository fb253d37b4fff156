"""Finds the seeds that offer all of some wishes."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import NO_AREA, PICK, Action
from balatro_engine.core.items import Item
from balatro_engine.core.joker_kind import LEGENDARY, JokerKind
from balatro_engine.core.kinds import (
    BLIND,
    JOKER,
    PLANET,
    SPECTRAL,
    TAROT,
    VOUCHER,
    BlindKind,
    ConsumableKind,
    Kind,
    PackKind,
    VoucherKind,
)
from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.settings import Settings
from balatro_engine.core.state import BOSS, SHOP, State
from balatro_engine.foresight.tour import Tour, beat_blind
from balatro_engine.foresight.wishes import DeckWish, Wish
from balatro_engine.rules.antes import draw_ante_voucher, draw_boss, draw_skip_tags
from balatro_engine.rules.legality import refusal
from balatro_engine.rules.moves import apply
from balatro_engine.rules.shop import buy_card, buy_voucher, leave_shop
from balatro_engine.rules.start import start_run

# A search counts on one reroll a shop in ante 2, two in ante 3, and this many from then on.
MOST_REROLLS: Final = 3
# Its extinction brings Cavendish into the shops.
_GROS_MICHEL: Final = "j_gros_michel"
_CAVENDISH: Final = "j_cavendish"


def _pack_groups(kind: Kind) -> i64:
    """One bit for each group whose packs can bring it."""
    if kind.key == "c_soul" or (isinstance(kind, JokerKind) and kind.rarity == LEGENDARY):
        return 1 << TAROT | 1 << SPECTRAL
    if kind.key == "c_black_hole":
        return 1 << PLANET | 1 << SPECTRAL
    return 1 << kind.group


def _comes_on_shelf(kind: Kind, state: State) -> bool:
    if kind.group > SPECTRAL or _pack_groups(kind) != 1 << kind.group:
        return False
    return kind.group != SPECTRAL or state.settings.deck.spectral_weight > 0.0


@final
class Hunt(Tour):
    """Looks for wishes. It takes only what brings a wish into the game's pools."""

    def __init__(self, state: State, wishes: list[Wish], met: i64) -> None:
        super().__init__(state)
        self.wishes = wishes
        self.offered = met  # One bit for each wish.

    def finds_all(self) -> bool:
        state = self.state
        while True:
            self._note(state.boss)
            for blind in range(state.blind, BOSS):
                self._note(state.skip_tags[blind])
            if state.voucher is not None:
                self._note(state.voucher)
            if self._is_settled(False):
                break
            self.walk_to_boss()
            if self._is_settled(True):
                break
            beat_blind(state)
        count: i64 = len(self.wishes)
        return self.offered == (1 << count) - 1

    def _is_settled(self, shops_seen: bool) -> bool:
        """Whether all wishes are offered, or one no longer can be."""
        settled = True
        bit: i64 = 1
        for wish in self.wishes:
            if not self.offered & bit:
                settled = False
                if wish.ante <= self.state.ante and (shops_seen or wish.kind.group > SPECTRAL):
                    return True
            bit <<= 1
        return settled

    def _note(self, kind: Kind) -> None:
        self.see(Item(kind, 0), self.state.ante, False)

    def see(self, item: Item, ante: i64, on_shelf: bool) -> None:
        bit: i64 = 1
        for wish in self.wishes:
            if wish.fits(item) and ante <= wish.ante:
                self.offered |= bit
            bit <<= 1

    def _awaited(self) -> list[Kind]:
        return [wish.kind for place, wish in enumerate(self.wishes) if not self.offered >> place & 1]

    def _locked_joker(self, state: State) -> Kind | None:
        for wish in self.wishes:
            if wish.kind.group == JOKER and not wish.kind.in_pool(state):
                return wish.kind
        return None

    def rerolls(self) -> i64:
        for kind in self._awaited():
            if _comes_on_shelf(kind, self.state):
                return min(MOST_REROLLS, self.state.ante - 1)
        return 0

    def opens(self, pack: PackKind) -> bool:
        group = pack.holds
        for kind in self._awaited():
            if _pack_groups(kind) >> group & 1:
                return True
        return group != JOKER and self._locked_joker(self.state) is not None

    def buy_from_shop(self, state: State) -> None:
        for wish in self.wishes:
            kind = wish.kind
            if (
                isinstance(kind, VoucherKind)
                and len(state.vouchers)
                and state.vouchers[0].kind.key == kind.requires
            ):
                buy_voucher(state, 0)
            elif kind.key == _CAVENDISH:
                for index in range(len(state.shop)):
                    if state.shop[index].kind.key == _GROS_MICHEL:
                        buy_card(state, index, False)
                        break

    def pick_from_pack(self, state: State) -> None:
        """Some jokers come only once the deck has a card with their enhancement."""
        locked = self._locked_joker(state)
        if locked is None:
            return
        for index in range(len(state.pack_cards)):
            kind = state.pack_cards[index].kind
            pick = Action(PICK, NO_AREA, index, 1 if isinstance(kind, ConsumableKind) and kind.targets else 0)
            if not refusal(state, pick):
                trial = state.clone()
                apply(trial, pick)
                if locked.in_pool(trial):
                    apply(state, pick)
                    return


def still_offered(state: State, wishes: list[Wish], met: i64) -> bool:
    """Whether a line that is done with its shop can yet be offered the wishes that it has not met."""
    state = state.clone()
    if state.phase == SHOP:
        leave_shop(state)
    return Hunt(state, wishes, met).finds_all()


def seeds_offering(
    settings: Settings, wishes: list[Wish], cards: list[DeckWish], prefix: str, endings: list[str]
) -> list[str]:
    """`settings` must be those of an endless run."""
    before_draws = start_run(settings, prefix)
    before_draws.bosses_drawn = vec[BlindKind]()
    at_once = [wish.kind for wish in wishes if wish.ante == 1 and wish.kind.group > SPECTRAL]
    seeds: list[str] = []
    for ending in endings:
        seed = prefix + ending
        if (
            _opens_with(before_draws, seed, at_once)
            and (not cards or _deck_holds(before_draws.clone_with(fresh_streams(seed)), cards))
            and Hunt(start_run(settings, seed), wishes, 0).finds_all()
        ):
            seeds.append(seed)
    return seeds


def _deck_holds(state: State, cards: list[DeckWish]) -> bool:
    deck = state.settings.deck.starting_cards(state)
    return all(wish.is_met(deck) for wish in cards)


def _opens_with(before_draws: State, seed: str, kinds: list[Kind]) -> bool:
    """The first boss, voucher and tags have streams of their own, so they can be drawn without a run."""
    for kind in kinds:
        state = before_draws.clone_with(fresh_streams(seed))
        if kind.group == BLIND:
            draw_boss(state)
            drawn = state.boss is kind
        elif kind.group == VOUCHER:
            draw_ante_voucher(state)
            drawn = state.voucher is kind
        else:
            draw_skip_tags(state)
            drawn = state.skip_tags[0] is kind or state.skip_tags[1] is kind
        if not drawn:
            return False
    return True
