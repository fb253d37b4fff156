"""Finds seeds that offer some wishes, and plays each to prove that the wishes can be had."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from balatro_engine import catalogue
from balatro_engine.core.settings import Settings
from balatro_engine.foresight.hunt import seeds_offering
from balatro_engine.foresight.line import Line
from balatro_engine.foresight.pruning import pruned
from balatro_engine.foresight.wishes import DeckWish, Wish
from balatro_engine.rules.start import start_run
from balatro_envs.seeds import LETTER_PAIRS, training_seed
from balatro_policies.foresight.attempts import Move
from balatro_policies.foresight.beam import beam_search
from balatro_policies.foresight.solver import check_seconds
from balatro_policies.foresight.weights import saving_weights
from balatro_policies.foresight.wishlist import read_wishes

_PREFIXES_A_SHARE = 100_000
_PROOF_SECONDS = 10.0
_PROOF_ATTEMPTS = [(1, 1.0), (2, 3.0), (4, 8.0), (8, 3.0)]  # The beam's width, and what a dollar counts for.


@dataclass(frozen=True)
class Sweep:
    """A search through one share of all seeds, for `seconds` of CPU time or until it has `count` hits."""

    wants: tuple[str, ...]
    deck: str
    stake: int
    count: int
    seconds: float
    share: int = 0

    @staticmethod
    def of(wants: Sequence[str], deck: str, stake: int | str, count: int, seconds: float) -> "Sweep":
        """From what people type."""
        check_seconds(seconds)
        sweep = Sweep(tuple(wants), catalogue.deck_key(deck), catalogue.stake_number(stake), count, seconds)
        sweep.wishes()
        return sweep

    def settings(self) -> Settings:
        return catalogue.make_settings(self.deck, self.stake, endless=True)

    def wishes(self) -> tuple[list[Wish], list[DeckWish]]:
        return read_wishes(self.wants, self.settings())


@dataclass(frozen=True)
class Hit:
    seed: str
    moves: list[Move] | None  # They get all the wishes. None if the wishes are only offered.


@dataclass
class Findings:
    hits: list[Hit]
    searched: int = 0
    search_seconds: float = 0.0  # The part of `cpu_seconds` that did not go into proofs.
    cpu_seconds: float = 0.0

    def add(self, more: "Findings") -> None:
        self.hits += more.hits
        self.searched += more.searched
        self.search_seconds += more.search_seconds
        self.cpu_seconds += more.cpu_seconds


def run_sweep(sweep: Sweep) -> Findings:
    began, settings, (wishes, cards) = time.process_time(), sweep.settings(), sweep.wishes()
    found, seeds = Findings([]), list[str]()
    prefixes = (training_seed(position)[:-2] for position in count(sweep.share * _PREFIXES_A_SHARE))
    while len(found.hits) < sweep.count and found.cpu_seconds < sweep.seconds:
        if not seeds:
            before = time.process_time()
            seeds = seeds_offering(settings, wishes, cards, next(prefixes), LETTER_PAIRS)
            found.searched += len(LETTER_PAIRS)
            found.search_seconds += time.process_time() - before
        if seeds:
            seed = seeds.pop()
            found.hits.append(Hit(seed, _proof(Line(start_run(settings, seed), wishes))))
        found.cpu_seconds = time.process_time() - began
    return found


def _proof(start: Line) -> list[Move] | None:
    if not start.wishes:
        return []
    last_ante, deadline = max(wish.ante for wish in start.wishes), time.process_time() + _PROOF_SECONDS
    for luck, (width, money_weight) in enumerate(_PROOF_ATTEMPTS):
        for line in beam_search(start, width, saving_weights(money_weight), luck, deadline):
            if _has_all(line):
                return [move.to_dict() for move in pruned(start, _until_all(start, line), False).moves()]
            if line.ante > last_ante:
                break
    return None


def _has_all(line: Line) -> bool:
    return int(line.met).bit_count() == len(line.wishes)


def _until_all(start: Line, found: Line) -> Line:
    line, moves = start.fork(), iter(found.moves())
    while not _has_all(line):
        line.make(next(moves))
    return line
