"""Plays by an afterstate network, with tastes that differ from game to game, and records its choices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from balatro_engine.core.kinds import GROUPS, PLANET, SPECTRAL, TAROT
from balatro_engine.encodings.assisted_v1.items import VOCABULARY
from balatro_engine.encodings.candidate_controls import FIRST_CANDIDATE_ACTION
from balatro_envs import assisted_v1
from balatro_envs.batched import Episode, Observation
from balatro_policies.networks import v1_columns as columns
from balatro_policies.networks.pooled import AfterstateNetwork, reroll_last

Arrays = dict[str, NDArray[Any]]

# What followed a step.
WENT_ON, LOST, WON, CUT_SHORT = range(4)

# Each of these is in units of `exploration`. A taste counts for what a move gains, loses and leaves open.
_TASTE_SIGNS = np.array([1, -1, 0.5], np.float32)
_STRONGEST_TASTE = 20.0
_THRIFTS = (-1.0, 3.0)  # For $10 of savings.
_WHIM = 0.125  # Drawn anew for every choice.
_CONSUMABLES = [int(VOCABULARY.id_of(kind)) for group in (TAROT, PLANET, SPECTRAL) for kind in GROUPS[group]]


class Explorer:
    """Random single moves never find a build. A liking for some items, held for a whole game, does."""

    def __init__(self, games: int, exploration: float, generator: np.random.Generator) -> None:
        self._exploration, self._generator = exploration, generator
        self._tastes = np.zeros((games, assisted_v1.IDS), np.float32)
        self._thrift = np.zeros((games, 1), np.float32)
        for game in range(games):
            self._begin(game)

    @torch.inference_mode()
    def act(self, network: AfterstateNetwork, observation: Observation) -> Arrays:
        """The `actions`, the rows that they chose, and the log-odds that teach `opened` and `onward`."""
        seen = {key: torch.from_numpy(array) for key, array in observation.items()}
        preferences, prices = network.judge(seen)
        rows, ids = observation["candidates"], observation["candidate_ids"]
        games = np.arange(len(rows))
        bias = self._tastes[games[:, None, None], ids] @ _TASTE_SIGNS
        bias += self._thrift * rows[:, :, columns.SAVINGS]
        liked = reroll_last(preferences + self._exploration * torch.from_numpy(bias), seen["candidates"])
        whims = self._exploration * _WHIM * self._generator.gumbel(size=bias.shape)
        chosen, favourite = (liked.numpy() + whims).argmax(axis=1), preferences.argmax(dim=1).numpy()
        settled, opened = prices.settled.numpy(), prices.opened.numpy()
        in_tray = tray_gains(rows, ids, settled)
        return {
            "actions": FIRST_CANDIDATE_ACTION + chosen,
            "row": rows[games, chosen].astype(np.float16),
            "ids": ids[games, chosen],
            "holdings": observation["holdings"].astype(np.float16),
            "holding_ids": observation["holding_ids"],
            "state": observation["state"].astype(np.float16),
            "chosen": settled[games, chosen],
            "win": prices.win.numpy()[games, chosen],
            "moving_on": settled[:, 0],
            "in_tray": in_tray.sum(axis=1),
            "left_in_tray": in_tray.sum(axis=1) - in_tray[games, ids[games, chosen, 1]],
            "favourite": settled[games, favourite] + opened[games, favourite],
        }

    def outcomes(self, finished: Sequence[Episode]) -> NDArray[np.int8]:
        """Of the step that has just been taken."""
        outcomes = np.full(len(self._tastes), WENT_ON, np.int8)
        for episode in finished:
            outcomes[episode.env_index] = WON if episode.won else CUT_SHORT if episode.truncation else LOST
            self._begin(episode.env_index)
        return outcomes

    def _begin(self, game: int) -> None:
        # With heavy tails, even an item that the network has written off gets tried now and then.
        tastes = self._generator.standard_t(2, assisted_v1.IDS - 1)
        self._tastes[game, 1:] = tastes.clip(-_STRONGEST_TASTE, _STRONGEST_TASTE)
        self._thrift[game] = self._generator.uniform(*_THRIFTS)


def tray_gains(
    rows: NDArray[np.float32], ids: NDArray[np.int16], settled: NDArray[np.float32]
) -> NDArray[np.float32]:
    """What using or selling each held consumable would surely gain, as [game, id]. Row 0 moves on."""
    is_sure = ~rows[:, :, columns.LEAVES_OPEN].any(axis=2)
    games, places = (is_sure & np.isin(ids[:, :, 1], _CONSUMABLES)).nonzero()
    gains = np.zeros((len(rows), assisted_v1.IDS), np.float32)
    np.maximum.at(gains, (games, ids[games, places, 1]), settled[games, places] - settled[games, 0])
    return gains
