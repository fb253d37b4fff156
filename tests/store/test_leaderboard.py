import json
import math
import multiprocessing

import pytest
import redis

from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard, NotEligible, _rank
from balatro_envs.replays.record import record
from tests.envs.support import first_blinds


@pytest.fixture(scope="module")
def episodes():
    return first_blinds(64)


def true_top(episodes):
    wins = [(episode.config["seed"], episode.score) for episode in episodes if episode.won]
    return sorted(wins, key=lambda win: (-win[1], win[0]))[:5]


def replay_of(episode, **config):
    return record(episode.config | config, episode.moves, goal=episode.goal, agent="me")


def test_ante_outranks_chips_and_any_score_has_a_place():
    best_first = [
        (39, math.nan),
        (9, "inf"),
        (9, 1e300),
        (9, 301),
        (9, 300.5),
        (9, 0),
        (8, 1e308),
        (0, 5),
        (-1, 9),
    ]
    ranks = [_rank(ante, score, "A") for ante, score in best_first]
    assert ranks == sorted(set(ranks))


def submit(where, episodes, barrier):
    leaderboard = Leaderboard(open_store(*where))
    barrier.wait()
    for episode in episodes:
        leaderboard.submit_episodes([episode], "me")


def test_eight_processes_leave_the_true_top_five_which_pull_and_verify(
    store_address, episodes, cli, tmp_path
):
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(8)
    # Every episode is submitted by two of them.
    writers = [
        context.Process(target=submit, args=(store_address, episodes[n % 4 :: 4], barrier)) for n in range(8)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8

    out, url = store_address
    where = ["--out", out, *(["--redis", url] if url else [])]
    listed = json.loads(cli("replays", "list", "--json", *where).out)
    assert [(entry["seed"], entry["score"]) for entry in listed] == true_top(episodes)
    assert [entry["place"] for entry in listed] == [1, 2, 3, 4, 5]
    assert len(cli("replays", "pull", tmp_path / "pulled", *where).out.splitlines()) == 5
    status, text, _ = cli("replays", "verify", tmp_path / "pulled")
    assert (status, text.splitlines()[-1]) == (0, "5 of 5 files verified")
    assert cli("replays", "show", *where).out.startswith(f"Seed {listed[0]['seed']}, Red Deck, White Stake")
    assert cli("replays", "show", listed[2]["seed"].lower(), *where).out.startswith(
        f"Seed {listed[2]['seed']}"
    )


def test_wins_that_cannot_place_cost_no_call_to_the_store(tmp_path, episodes):
    leaderboard = Leaderboard(open_store(tmp_path))
    assert leaderboard.submit_episodes(episodes, "me") == 5
    leaderboard.store = None
    assert leaderboard.submit_episodes(episodes, "me") == 0


def test_boards_are_narrowed_by_name(tmp_path, episodes, cli):
    leaderboard = Leaderboard(open_store(tmp_path))
    leaderboard.submit_episodes(episodes, "[red]me\x1b[2J")
    leaderboard.submit_episodes(episodes, "me", origin="real")
    leaderboard.submit_episodes(first_blinds(30, deck="blue", stake=2), "me")
    counts = [{}, {"deck": "Blue Deck"}, {"stake": "white"}, {"goal": "first-blind"}, {"goal": "run"}]
    assert [len(leaderboard.entries(**narrowing)) for narrowing in counts] == [15, 5, 10, 15, 0]
    assert len(set(leaderboard.pull(tmp_path / "all"))) == 15
    text = cli("replays", "list", "--deck", "red", "--out", tmp_path).out
    assert "[red]me\\x1b[2J" in text and "in the real game" in text and "Blue" not in text
    assert cli("replays", "list", "--deck", "mauve", "--out", tmp_path).status == 2


def test_only_a_verified_win_from_a_standard_start_enters(tmp_path, episodes):
    leaderboard = Leaderboard(open_store(tmp_path))
    win = next(episode for episode in episodes if episode.won)
    boasting = replay_of(win)
    boasting.header.result = boasting.header.result.model_copy(update={"score": 10**9})
    easy_start = record(win.config | {"ante_start": 2}, [], goal=win.goal, agent="me")
    lost = replay_of(next(episode for episode in episodes if not episode.won))
    rewound = replay_of(win)
    rewound.header.rewound = True
    for replay, reason in (
        (rewound, "rewound"),
        (boasting, "does not verify"),
        (lost, "only wins"),
        (easy_start, "standard start"),
    ):
        with pytest.raises(NotEligible, match=reason):
            leaderboard.submit(replay)
    assert leaderboard.entries() == []


def test_wins_with_foresight_have_boards_and_files_of_their_own(store_address, episodes, cli, tmp_path):
    leaderboard = Leaderboard(open_store(*store_address))
    leaderboard.submit_episodes(episodes, "me")
    fair = leaderboard.entries()
    best = next(episode for episode in episodes if episode.config["seed"] == fair[0].seed)
    assert leaderboard.submit(record(best.config, best.moves, goal=best.goal, agent="solver", foresight=True))
    *others, solved = leaderboard.entries()
    assert others == fair and (solved.foresight, solved.place) == (True, 1)
    assert len(set(leaderboard.pull(tmp_path / "all"))) == 6
    out, url = store_address
    listed = cli("replays", "list", "--out", out, *(["--redis", url] if url else [])).out
    assert listed.count("solved with foresight") == 1
    assert "Found with foresight" in cli("replays", "show", tmp_path / "all" / solved.file_name).out


@pytest.mark.parametrize(
    ("part", "survivors"), [("ranks", 4), ("seeds", 4), ("summaries", 0), ("replays", 0)]
)
def test_a_board_outlives_the_eviction_of_any_of_its_keys(redis_url, episodes, tmp_path, part, survivors):
    by_seed = {episode.config["seed"]: episode for episode in episodes}
    wins = [replay_of(by_seed[seed]) for seed, _ in true_top(episodes)]
    leaderboard = Leaderboard(open_store(tmp_path, redis_url))
    for win in wins[1:]:
        leaderboard.submit(win)
    with redis.Redis.from_url(redis_url) as client:
        assert client.delete(*client.keys(f"*:leaderboard:{part}:*")) == 1
    assert len(leaderboard.pull(tmp_path)) == survivors
    assert [leaderboard.replay(entry) for entry in leaderboard.entries()] == wins[1 : 1 + survivors]
    assert [leaderboard.submit(win) for win in wins] == [True] + [not survivors] * 4
    assert [(entry.seed, entry.score) for entry in leaderboard.entries()] == true_top(episodes)


def test_an_empty_leaderboard_says_where_it_looked(cli, tmp_path):
    assert cli("replays", "list", "--json", "--out", tmp_path).out == "[]\n"
    assert str(tmp_path) in cli("replays", "pull", tmp_path / "x", "--out", tmp_path).out
    assert cli("replays", "show", "ABC", "--out", tmp_path).status == 2
