"""Whole runs of the real game pass through the unchanged mod, inside LÖVE."""

from balatro_envs.replays.compare import recorded_differences
from balatro_envs.replays.format import read_run
from tests.real_game.dealer import Dealer, RecordedRules

# Between them: every action but reroll_boss, buy-and-use, and every kind of pack.
RUNS = {"zmq": "zhzhang-U15QWQGE-1", "files": "zhzhang-H1Z58VZ6-1"}


def test_a_whole_recording_passes_through_the_mod(
    transport, shared_game, serve, open_link, start_game, tmp_path
):
    run = read_run(shared_game / "runs" / f"{RUNS[transport]}.jsonl.gz")
    dealer = serve(Dealer(lambda *_: RecordedRules(run), steamodded=transport == "files"))
    link = open_link(transport)
    start_game(connect=link.address)
    link.wait_until_ready("game", 120)
    config = {"seed": run.header.seed, "deck": "b_red", "stake": 1, "hand_sort": "suit", "endless": True}

    for number, step in enumerate(run.steps):
        request = (
            {"op": "step", "at": number - 1, "action": step.action}
            if number
            else {"op": "create", "config": config}
        )
        reply = link.request("game", {"session": "s", "reveal": True, **request}, 120)
        assert "draw_pile" not in reply["state"]
        state = reply["state"] | reply["revealed"]
        differences = [
            str(found) for found in recorded_differences(step.after, state, run.header.card_fields)
        ]
        assert not differences, f"step {number}"

    assert dealer.runs == [[step.action for step in run.steps[1:]]]
    assert state["phase"] == "game_over"
