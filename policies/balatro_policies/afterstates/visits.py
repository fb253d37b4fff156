"""Plays the rest of a visit to a shop or a pack on fair copies, to learn what a choice really leads to."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray

from balatro_engine import Game
from balatro_engine.encodings.assisted_v1.controls import AfterstateControls
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_envs import EnvSettings
from balatro_envs.assisted_v1 import DESIGN
from balatro_envs.batched import Observation
from balatro_policies.afterstates.network import AfterstateNetwork, reroll_last

_ENDINGS = ("next_round", "select_blind")  # A pack that a tag gave is followed by no shop.


class Visits:
    """Each future is forecast on sample rounds of its own, so that the error of a few averages out."""

    def __init__(self, network: AfterstateNetwork, settings: EnvSettings) -> None:
        self.network, self._settings = network, settings
        self._seats: dict[int, tuple[AfterstateControls, Observation]] = {}

    @torch.inference_mode()
    def finish(self, games: Sequence[Game], futures: Sequence[int]) -> NDArray[np.float64]:
        """Makes the network's choices in each game until it moves on, and gives its liking for that.

        `futures` has the number of each game's future.
        """
        likings, guidance = np.zeros(len(games)), float(self.network.guidance)
        going = list(range(len(games)))
        while going:
            seen, listed, guesses = zip(*(self._look(games[at], futures[at]) for at in going), strict=True)
            batch = {key: torch.from_numpy(np.concatenate([each[key] for each in seen])) for key in seen[0]}
            preferences, prices = self.network.judge(batch)
            rows = reroll_last(preferences, batch["candidates"]).argmax(dim=1).tolist()
            settled, staying = prices.settled.numpy(), []
            for place, (at, row) in enumerate(zip(going, rows, strict=True)):
                if listed[place][row].move().type in _ENDINGS:
                    likings[at] += settled[place, row] + guidance * guesses[place]
                    continue
                likings[at] += guidance * listed[place][row].lasting
                for move in listed[place][row].moves:
                    games[at].step(move)
                staying.append(at)
            going = staying
        return likings

    def _look(self, game: Game, future: int) -> tuple[Observation, list[Candidate], float]:
        """The observation, the candidates, and look-ahead's first guess at the position's worth."""
        if future not in self._seats:
            (controls,), views = DESIGN.attach(self._settings, 1)
            self._seats[future] = cast(AfterstateControls, controls), views
            self._seats[future][0].planner.samples.seed = future
        seat, views = self._seats[future]
        seat.look(game)
        return DESIGN.copied(views), seat.candidates, seat.planner.base_guess
