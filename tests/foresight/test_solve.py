import json
from dataclasses import replace
from pathlib import Path

import pytest

from balatro_cluster.foresight import workers
from balatro_engine import Action, Game, catalogue
from balatro_engine.foresight.line import Line
from balatro_engine.foresight.pruning import pruned
from balatro_engine.game import state_of
from balatro_envs.replays.format import read_header
from balatro_envs.replays.verify import verify
from balatro_envs.seeds import seed_list
from balatro_policies.foresight.attempts import Attempt, Puzzle, Solution, run_attempt
from balatro_policies.foresight.solver import Schedule
from balatro_policies.foresight.survey import survey

SEEDS = seed_list("tuning", 200)
SKIP = {"type": "skip_blind"}


def solve(seed, deck="red", stake=1, goal="run"):
    schedule = Schedule([Puzzle.of(seed, deck, stake, goal)], 60)
    return next(filter(None, (schedule.record(attempt, run_attempt(attempt)) for attempt in schedule)))


@pytest.fixture
def solved(cli, tmp_path):
    def solved(*arguments, workers=1, status=0):
        outcome = cli("solve", *arguments, "--out", tmp_path, "--workers", workers, "--json")
        assert outcome.status == status, outcome.err
        return json.loads(outcome.out)["results"]

    return solved


def test_a_gold_stake_win_verifies_is_labelled_and_enters_only_a_solved_board(solved, cli, tmp_path):
    result = solved(SEEDS[0], "--stake", "gold")[SEEDS[0]]
    assert result["won"] and result["ante"] == 8 and result["score"] >= 400_000
    assert 0 < result["cpu_seconds"] <= 60 and read_header(Path(result["file"])).foresight
    assert cli("replays", "verify", tmp_path / "solved").status == 0
    assert "Found with foresight" in cli("replays", "show", SEEDS[0], "--out", tmp_path).out
    (entry,) = json.loads(cli("replays", "list", "--out", tmp_path, "--json").out)
    assert (entry["seed"], entry["stake"], entry["foresight"]) == (SEEDS[0], 8, True)


@pytest.mark.parametrize(("number", "deck"), list(enumerate(catalogue.keys("deck"))))
def test_every_deck_is_solved_with_legal_moves(number, deck):
    replay = solve(SEEDS[number], deck, number % 8 + 1, "ante:2").replay()
    assert replay.header.result.won and verify(replay) is None


def test_a_first_blind_ends_at_its_cash_out():
    replay = solve(SEEDS[0], goal="first_blind").replay()
    assert replay.steps[-1].after["phase"] == "round_eval" and replay.steps[-1].after["round"] == 1


def test_perkeo_and_observatory_carry_an_endless_run_past_ante_13():
    solution = run_attempt(Attempt(Puzzle.of("JB5M73LP", "red", 1, "endless"), 0, 60.0))
    assert solution.won and solution.ante > 13


def test_seeds_and_files_are_solved_on_several_cores_in_the_order_given(solved, tmp_path):
    (tmp_path / "my seeds.txt").write_text(f"{SEEDS[1]}  # a note\n{SEEDS[0]}\n")
    results = solved(SEEDS[0], tmp_path / "my seeds.txt", SEEDS[2], "--goal", "ante:1", workers=2)
    assert list(results) == SEEDS[:3] and all(result["won"] for result in results.values())


def test_a_seed_that_runs_out_of_time_is_not_called_unwinnable(cli, tmp_path):
    status, out, _ = cli("solve", SEEDS[0], "--seconds", 0.001, "--workers", 1, "--out", tmp_path)
    assert status == 0 and "not solved" in out and "may still be winnable" in out
    assert [path.name[:9] for path in (tmp_path / "solved").iterdir()] == ["unsolved-"]
    assert cli("replays", "list", "--out", tmp_path, "--json").out.strip() == "[]"


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (ChildProcessError, 1)])
def test_ctrl_c_or_a_lost_worker_keeps_the_best_line_so_far(solved, monkeypatch, cli, stop, status):
    def until_the_second(attempt):
        if attempt.number:
            raise stop
        return run_attempt(replace(attempt, seconds=0.05))

    monkeypatch.setattr(workers, "run_attempt", until_the_second)
    results = solved(*SEEDS[:2], "--goal", "endless", status=status)
    assert list(results) == SEEDS[:1] and results[SEEDS[0]]["moves"] > 0
    assert cli("replays", "verify", results[SEEDS[0]]["file"]).status == 0


def test_an_earlier_line_is_never_replaced(solved):
    first = Path(solved(SEEDS[0], "--goal", "ante:1")[SEEDS[0]]["file"])
    assert solved(SEEDS[0], "--goal", "ante:1")[SEEDS[0]]["file"] == str(first)
    first.write_text("another line")
    assert solved(SEEDS[0], "--goal", "ante:1")[SEEDS[0]]["file"].endswith(f"{SEEDS[0]}-2.jsonl.gz")
    assert first.read_text() == "another line"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["NINELETTERS"], "1 to 8 letters"),
        (["A", "--seconds", "nan"], "seconds must be above 0"),
        (["A", "--goal", "win"], "unknown goal"),
        (["A", "--deck", "plasm"], "did you mean plasma"),
        (["A", "--workers", 1, "--address", "head"], "does not go with --address"),
        (["A", "--save", __file__], "File exists"),
    ],
)
def test_bad_input_is_refused(cli, tmp_path, arguments, message):
    status, out, err = cli("solve", *arguments, "--out", tmp_path)
    assert (status, out) == (2, "") and message in err


def ended(attempt, won=False, ante=1):
    return Solution(attempt.puzzle, won, ante, 0.0, [], attempt.seconds / 2)


def test_attempts_at_once_share_a_seeds_time_and_the_best_is_kept():
    schedule = Schedule([Puzzle.of("A", "red", 1, "run")], 60)
    spent, solution = 0.0, None
    while solution is None:
        under_way = list(schedule)
        assert spent + sum(attempt.seconds for attempt in under_way) <= 60 + 1e-9
        for attempt in under_way:
            spent += attempt.seconds / 2
            solution = schedule.record(attempt, ended(attempt, ante=5 if attempt.number == 2 else 1))
    assert solution.ante == 5 and solution.cpu_seconds == pytest.approx(spent) and spent > 55


def test_a_waiting_seed_goes_before_a_second_attempt_and_a_win_ends_its_seed():
    schedule = Schedule([Puzzle.of(seed, "red", 1, "run") for seed in "AB"], 60)
    first, second, third = next(schedule), next(schedule), next(schedule)
    assert [attempt.puzzle.seed for attempt in (first, second, third)] == ["A", "B", "A"]
    assert schedule.record(first, ended(first, won=True)).won
    assert schedule.record(third, ended(third, won=True)) is None
    assert {attempt.puzzle.seed for attempt in schedule} == {"B"}


def test_pruning_drops_needless_moves_and_finds_the_cards_again():
    start = Line(state_of(Game("OOOO155")), [])
    line = start.then(Action.from_dict({"type": "select_blind"}))
    line.make(Action.from_dict({"type": "move", "area": "hand", "order": [7, 6, 5, 4, 3, 2, 1, 0]}))
    line.make(Action.from_dict({"type": "play", "cards": [4, 5, 6, 7]}))
    moves = [move.to_dict() for move in pruned(start, line, False).moves()]
    assert moves == [{"type": "select_blind"}, {"type": "play", "cards": [0, 1, 2, 3]}]


def test_a_line_says_whether_it_depends_on_the_order_of_hand_types():
    second_antes = ((seed, survey(Game(seed, endless=True), 2, 0, None)[1]) for seed in SEEDS)
    seed = next(seed for seed, ante in second_antes if ante["tags"][0]["key"] == "tag_orbital")
    ante_1 = solve(seed, goal="ante:1")
    to_ante_2 = [*ante_1.moves, {"type": "cash_out"}, {"type": "next_round"}]
    for moves, depends in (to_ante_2, False), ([*to_ante_2, SKIP], True):
        line = replace(ante_1, puzzle=replace(ante_1.puzzle, goal="run"), moves=moves)
        assert line.replay().header.depends_on_hand_order is depends
