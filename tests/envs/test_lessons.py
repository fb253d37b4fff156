import gzip
import itertools
import json
import random

import numpy as np
import pytest

from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_engine import Action, Game
from balatro_engine.actions import JOKERS, MOVE
from balatro_envs import EnvSettings, make_batch, settings_class
from balatro_envs.design import DESIGNS, design_of
from balatro_envs.replays.record import record
from balatro_envs.seeds import seed_list
from balatro_policies.baselines import SearchAgent
from balatro_policies.lessons import ReplayLessons, Teacher, check_replays, replays
from balatro_policies.lessons.slots import next_actions, one_card_at_a_time
from balatro_policies.play import play
from tests.envs.support import ACTION, in_round, same
from tests.envs.test_encoding import positions

SLOTS, ASSISTED = "Balatro-v0", "BalatroAssisted-v0"
SEEDS = ["LESSON1", "LESSON2"]


class Scripted:
    """Makes the same moves after every reset."""

    name = "scripted"

    def __init__(self, *moves, options=()):
        self.moves, self.options, self.resets = moves, options, 0

    def reset(self, seed):
        self.resets += 1
        self.left = iter(self.moves)

    def act(self, game):
        return Action.from_dict(next(self.left))

    def notes(self):
        return {"options": self.options}


class Quick(SearchAgent):
    """Search at the env's own effort and luck."""

    def __init__(self):
        super().__init__(effort=0)

    def reset(self, seed):
        super().reset(0)


def batch(env_id, games=1, game=None, **settings):
    env = make_batch(env_id, games, settings_class(env_id).of({"strict": True} | settings))
    env.reset(seed=0, options={"game": game} if game else None)
    return env


def named(targets):
    return {name: pytest.approx(targets[0, n], abs=1e-3) for name, n in ACTION.items() if targets[0, n]}


def press(env, name):
    env.step(np.array([ACTION[name]]))


def cards(kind, *places):
    return {"type": kind, "cards": list(places)}


def candidates(env):
    return [[move.to_dict() for move in candidate.moves] for candidate in env.seats()[0][1].candidates]


def test_free_labels_are_what_search_would_do_at_the_envs_effort():
    env = batch(ASSISTED, 3)
    free, asked, lengths = Teacher(env, "search"), Teacher(env, Quick()), set()
    for _ in range(100):
        targets = free.targets()
        assert np.array_equal(targets, asked.targets()) and (targets.max(axis=1) == 1).all()
        actions = targets.argmax(axis=1)
        lengths |= {
            len(seat[1].candidates[a - 1].moves) for seat, a in zip(env.seats(), actions, strict=True)
        }
        env.step(actions)
    assert max(lengths) > 1 and (asked.rows, asked.unlabelled) == (300, 0)


def test_a_temperature_spreads_search_over_all_the_candidates_by_worth():
    env = batch(ASSISTED, game=in_round("S_A H_A D_9 C_7 S_5 H_4 D_3 C_2"))
    worths = np.array([candidate.value for candidate in env.seats()[0][1].candidates])
    (targets,) = Teacher(env, "search", temperature=2).targets()
    assert len(set(worths)) > 2 and targets.dtype == np.float32
    assert targets[1 : len(worths) + 1] == pytest.approx(np.exp(worths / 2) / np.exp(worths / 2).sum(), 1e-4)
    assert targets.sum() == pytest.approx(1)


def test_a_play_is_matched_by_its_cards_whatever_their_order_and_one_not_on_offer_is_counted():
    env = batch(ASSISTED, game=in_round("S_A H_A D_9 C_7 S_5 H_4 D_3 C_2", target=50))
    row, (offered,) = next((n, m) for n, m in enumerate(candidates(env)) if m[0]["type"] == "play")
    rotation = {"type": "move", "area": "hand", "order": [7, 0, 1, 2, 3, 4, 5, 6]}
    teacher = Teacher(env, Scripted(rotation, cards("play", *((card + 1) % 8 for card in offered["cards"]))))
    assert teacher.targets()[0, row + 1] == 1

    teacher = Teacher(env, Scripted(cards("discard", 0, 7)))
    assert not teacher.targets().any() and (teacher.rows, teacher.unlabelled) == (1, 1)


def test_a_sale_that_makes_room_is_matched_with_its_purchase():
    view = {"phase": "shop", "money": 20, "jokers": [{"key": "j_egg"}], "joker_slots": 1}
    env = batch(ASSISTED, game=Game.from_view(view | {"shop": [{"key": "j_cavendish"}]}))
    swap = [{"type": "sell", "area": "joker", "index": 0}, {"type": "buy", "area": "shop", "index": 0}]
    assert Teacher(env, Scripted(*swap)).targets()[0, candidates(env).index(swap) + 1] == 1


def test_slot_labels_lead_to_every_legal_move():
    (controls,), _ = design_of(SLOTS).attach(EnvSettings(), 1)
    dice, kinds = random.Random(0), set()
    for game in positions(games=20, moves=30):
        for move in {(m.type, m.area, m.use): m for m in game.legal_actions()}.values():
            controls.reset()
            controls.look(game)
            while (made := controls.press(dice.choice(next_actions(controls, move)))) is None:
                pass
            assert made == move
            kinds.add((move.type, move.area, move.use))
    assert len(kinds) == 21


def test_any_reordering_is_made_one_card_at_a_time():
    for order in itertools.permutations(range(5)):
        row = list(range(5))
        for move in one_card_at_a_time([Action(MOVE, JOKERS, order=order)]):
            row = [row[place] for place in move.order]
        assert tuple(row) == order
    assert len(list(one_card_at_a_time([Action(MOVE, JOKERS, order=(1, 2, 3, 4, 0))]))) == 1


def test_a_student_that_strays_is_led_back_and_the_teacher_is_asked_once():
    env, agent = batch(SLOTS, game=in_round("S_A H_A D_9 C_7")), Scripted(cards("play", 0, 1))
    teacher = Teacher(env, agent)
    assert named(teacher.targets()) == {"select hand[0]": 0.5, "select hand[1]": 0.5}
    for action, label in [
        ("select hand[3]", {"clear_selection": 1}),
        ("clear_selection", {"select hand[0]": 0.5, "select hand[1]": 0.5}),
        ("select hand[1]", {"select hand[0]": 1}),
        ("select hand[0]", {"play": 1}),
        ("move hand[2]", {}),
    ]:
        press(env, action)
        assert named(teacher.targets()) == label
    assert (agent.resets, teacher.unlabelled) == (1, 1)
    press(env, "move hand[0]")
    teacher.targets()
    assert agent.resets == 2


@pytest.mark.parametrize("scores", [{"worth": (np.log(3), 0)}, {"probability": (0.6, 0.2)}])
def test_selected_cards_narrow_a_soft_target(scores):
    ((key, values),) = scores.items()
    moves = [cards("play", 0), cards("discard", 2, 3)]
    options = [{"moves": [move], key: value} for move, value in zip(moves, values, strict=True)]
    env = batch(SLOTS, game=in_round("S_A H_A D_9 C_7"))
    teacher = Teacher(env, Scripted(moves[0], options=options), temperature=1)
    assert named(teacher.targets()) == {
        "select hand[0]": 0.75,
        "select hand[2]": 0.125,
        "select hand[3]": 0.125,
    }
    press(env, "select hand[2]")
    assert named(teacher.targets()) == {"select hand[3]": 1}


def test_following_the_slot_labels_plays_the_teachers_own_game():
    env = batch(SLOTS, goal="ante:3")
    env.reset(options={"seed": SEEDS[0]})
    teacher = Teacher(env, Quick())
    while not env.finished_episodes():
        env.step(teacher.targets().argmax(axis=1))
    own = play(Quick(), SEEDS[0], env.settings)
    moves = [move.to_dict() for move in one_card_at_a_time(map(Action.from_dict, own.moves))]
    assert env.finished_episodes()[0].moves == moves and teacher.unlabelled == 0


def test_a_teacher_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="cannot run on engine workers"):
        Teacher(RemoteBatch(SLOTS, 1, EnvSettings(), Pool(["tcp://127.0.0.1:1"])), "search")
    with pytest.raises(ValueError, match="temperature must be 0 or more"):
        Teacher(batch(SLOTS), "search", float("nan"))
    with pytest.raises(ValueError, match="did you mean search"):
        Teacher(batch(SLOTS), "serch")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replays")
    for seed in SEEDS:
        replay = play(Quick(), seed, EnvSettings(goal="ante:2"), with_replay=True).replay
        (folder / f"{seed}.jsonl.gz").write_bytes(replay)
    return folder


def saved(folder, seed, *moves, name="game.jsonl"):
    run = record(Game(seed).config(), moves, goal="run", agent="test")
    (folder / name).write_bytes(run.to_bytes(compress=name.endswith(".gz")))
    return folder / name


def as_keys(observation, targets):
    return sorted(
        b"".join(v[n].tobytes() for v in (*observation.values(), targets)) for n in range(len(targets))
    )


@pytest.mark.parametrize("autoplay", ["none", "cards"])
def test_replays_give_the_rows_that_their_player_met_in_the_env(folder, autoplay, monkeypatch):
    env, rows = batch(ASSISTED, goal="ante:2", autoplay=autoplay), []
    teacher = Teacher(env, "search")
    for seed in SEEDS:
        env.reset(options={"seed": seed})
        while not env.finished_episodes():
            rows += as_keys(env.observation(), targets := teacher.targets())
            env.step(targets.argmax(axis=1))

    for room in (10_000, 1):
        monkeypatch.setattr(replays, "ROWS_IN_MEMORY", room)
        lessons = ReplayLessons(folder, ASSISTED, env.settings)
        for _ in range(2):
            assert as_keys(*lessons.take(len(rows))) == sorted(rows)
        assert (lessons.rows, lessons.unlabelled, lessons.passes) == (2 * len(rows), 0, 2)


def test_slot_rows_are_legal_and_their_order_follows_the_seed(folder):
    first, again, other = (ReplayLessons(folder, SLOTS, EnvSettings(), seed) for seed in (1, 1, 2))
    observation, targets = first.take(200)
    assert (targets * observation["action_mask"]).sum(axis=1) == pytest.approx(1) and first.unlabelled == 0
    assert same(again.take(200)[0], observation) and not same(other.take(200)[0], observation)


@pytest.mark.parametrize(("env_id", "settings"), [(ASSISTED, {}), (SLOTS, {"max_free_moves": 0})])
def test_moves_that_the_env_lacks_are_skipped_and_counted(tmp_path, env_id, settings):
    reorder = {"type": "move", "area": "hand", "order": [7, 6, 5, 4, 3, 2, 1, 0]}
    saved(tmp_path, SEEDS[0], {"type": "select_blind"}, reorder, cards("discard", 7))
    lessons = ReplayLessons(tmp_path, env_id, settings_class(env_id).of(settings))
    lessons.take(1)
    assert lessons.unlabelled == 1


@pytest.mark.parametrize("use", ["evaluation", "validation"])
def test_a_replay_of_a_held_out_seed_is_refused_by_its_header_alone(tmp_path, use):
    saved(tmp_path, SEEDS[0])
    file = saved(tmp_path, seed_list(use, 1, 77)[0], name="held.jsonl")
    header = json.loads(file.read_text().splitlines()[0])
    header["seed"] = header["seed"].lower()
    file.write_bytes(b"\xef\xbb\xbf\r\n" + json.dumps(header).encode() + b"\r\n\xff never read")
    with pytest.raises(ValueError, match=rf"held\.jsonl: its seed \w+ is kept for {use}"):
        check_replays(tmp_path)


@pytest.mark.parametrize("env_id", DESIGNS)
def test_an_unusable_folder_is_refused(tmp_path, env_id):
    def take():
        ReplayLessons(tmp_path, env_id, settings_class(env_id)(allow_restart=False)).take(1)

    with pytest.raises(ValueError, match="no such folder"):
        check_replays(tmp_path / "missing")
    with pytest.raises(ValueError, match="this folder holds no"):
        take()
    file = saved(tmp_path, SEEDS[0], {"type": "restart_run"}, name="game.jsonl.gz")
    with pytest.raises(ValueError, match="no move in these replays"):
        take()
    file.write_bytes(gzip.decompress(file.read_bytes()).replace(b'"money":4', b'"money":5'))
    with pytest.raises(ValueError, match=r"game\.jsonl\.gz, line 2 .*money"):
        take()


def test_a_recording_is_used_as_far_as_the_engine_bears_it_out(tmp_path, caplog):
    lines = [
        {"seed": SEEDS[0], "deck": "b_red", "stake": 1},
        {"action": None, "after": {"money": 4}},
        {"action": {"type": "select_blind"}, "after": {"money": 99}},
        {"action": cards("play", 0), "after": {}},
    ]
    (tmp_path / "real.jsonl").write_text("\n".join(map(json.dumps, lines)))
    lessons = ReplayLessons(tmp_path, SLOTS, EnvSettings())
    assert named(lessons.take(1)[1]) == {"select_blind": 1} and lessons.unlabelled == 1
    assert "real.jsonl is used only as far as line 3" in caplog.text
