import re

import pytest

from balatro_cluster.experiments.entries import MAX_BYTES
from balatro_cluster.experiments.files import (
    dump_experiment,
    key_types,
    load_experiment,
    load_study,
    shipped_experiments,
)
from balatro_cluster.runtime.machine import usable_cpus
from balatro_envs.design import DESIGNS
from tests.support import ROOT, free_port

PLAIN = "seed: abc\nenv:\n  goal: ante:2\nppo:\n  lr: 3e-4\nstop:\n  steps: 1e6\n"
ALIASES = "a: &a [" + "x," * 20_000 + "]\n" + "".join(f"k{number}: *a\n" for number in range(9000))
MERGES = f"a: &a {{{'k' * 150}: 1}}\nb: &b {{<<: [{'*a,' * 999}]}}\nc: {{<<: [{'*b,' * 999}]}}"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, *overrides):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_experiment(path, overrides)

    return write_and_load


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(": ", ":\t").replace("\n", "\t\n"),
        PLAIN.replace("\n", " # note\n\t\n\t# indented\n"),
        f"---\n{PLAIN}...\n",
        f"{PLAIN}---\n",
        f"---\n# A title\n---\n{PLAIN}---".replace("\n", "\r\n"),
        "{seed: abc, env: {goal: 'ante:2'}, ppo: {lr: 0.0003}, stop: {steps: 1_000_000}}",
        "seed: abc\nenv.goal: ante:2\nppo.lr: .0003\nstop.steps: 10E5\nnetwork:\n",
    ],
)
def test_files_as_people_save_them_mean_the_same(load, content):
    found = load(content)
    assert (found.name, found.seed, found.env.goal) == ("mine", "abc", "ante:2")
    assert (found.ppo.lr, found.stop.steps) == (0.0003, 1_000_000)


@pytest.mark.parametrize("text", ["01234567", "1E5", "0x1F", "no", "1_0", "12:30", "2026-01-02", "é=♣"])
def test_a_seed_stays_the_text_typed(load, text):
    assert load(f"seed: {text}").seed == text
    assert load(PLAIN, f"seed={text}").seed == text
    assert load(dump_experiment(load(f"seed: {text}"))).seed == text


def test_overrides_win_over_the_file_and_the_last_wins(load):
    found = load(PLAIN, "ppo.lr=1", "ppo.lr=2.5e-2", "stop.steps=null", "env.reward.win=3", "learner.gpu=no")
    assert (found.ppo.lr, found.stop.steps, found.env.reward.win, found.learner.gpu) == (
        0.025,
        None,
        3,
        False,
    )
    assert found.env.goal == "ante:2"


def test_merged_keys_give_way_to_a_sections_own_and_to_earlier_merges(load):
    stages = load(
        """
        stages:
          a: &a {steps: 1, seconds: 1, ppo: {lr: 0.1, clip: 0.1}}
          b: &b {steps: 2, <<: *a, ppo.lr: 0.2}
          c: {<<: [{seconds: 3}, *b], ppo: {epochs: 3}}
          <<: {d: {<<: [*b, *a]}, a: {steps: 4}}
          e: *b
        """
    ).stages
    found = [(name, each.steps, each.seconds, each.ppo.lr, each.ppo.clip) for name, each in stages.items()]
    assert found == [
        ("a", 1, 1, 0.1, 0.1),
        ("b", 2, 1, 0.2, 0.1),
        ("c", 2, 3, None, None),
        ("d", 2, 1, 0.2, 0.1),
        ("e", 2, 1, 0.2, 0.1),
    ]


def test_null_puts_a_whole_section_back_to_its_defaults(load):
    found = load(PLAIN, "stop=null", "stop.seconds=5")
    assert (found.stop.steps, found.stop.seconds, found.ppo.lr) == (None, 5, 0.0003)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ppo:\n  entropi: 1", "line 2: unknown key ppo.entropi; the nearest is ppo.entropy"),
        ("lr: 1", "unknown key lr; the nearest is ppo.lr"),
        ("stopp:\n  steps: 1", "line 1: unknown key stopp; the nearest is stop"),
        ("env:\n  reward:\n    wins: 1", "the nearest is env.reward.win"),
        ("ppo:\n  lr: 1\n  clip: 1\n  lr: 1", "line 2: ppo.lr is set again on line 4"),
        ("stop:\n  steps: 1\nstop:\n  seconds: 1", "line 1: stop is set again on line 3"),
        ("stop.steps: 1\nstop:\n  steps: 2", "stop.steps is set again"),
        ("ppo:\n  lr: fast", "line 2: ppo.lr is 'fast': should be a valid number"),
        ("ppo:\n  lr: nan", "ppo.lr is 'nan'"),
        ("ppo:\n  lr: [1, 2]", "ppo.lr is ['1', '2']"),
        ("ppo:\n  lr:", "ppo.lr is empty"),
        ("ppo:\n  epochs: true", "ppo.epochs is 'true'"),
        ("stop:\n  steps: 1.5", "stop.steps is '1.5'"),
        ("stop:\n  steps: 1e999999999", "stop.steps is '1e999999999'"),
        ("stop:\n  steps: 1e-999999999", "stop.steps is '1e-999999999'"),
        ("stop:\n  steps: 0", "stop.steps is '0': should be greater than or equal to 1"),
        ("stop: 5", "stop holds keys, such as stop.steps"),
        ("env:\n  goal: moon", "env.goal is 'moon'"),
        ("env:\n  deck: purple", "env.deck is 'purple'"),
        ("env_id: Poker-v0", "line 1: env_id"),
        ("version: 2", "version is '2'"),
        ("ppo:\n  minibatch: 1e6", "ppo.minibatch is 1000000, but an iteration has only 8192 steps"),
        ("ppo:\n\tlr: 1", "line 2: indent with spaces, not tabs"),
        ("seed:\xa01\n\nppo:\n  lr: 1", "the colon on line 1 is followed by a no-break space"),
        ("```yaml\nseed: 1\n```", "line 1: remove the ``` lines"),
        ("seed: 'open", "line"),
        ("", "must hold `key: value` lines"),
        ("seed: é".encode("latin-1") + b"\n\n", "save it as UTF-8"),
        ("a: &a\n  b: *a", "nested too deeply"),
        ("stop: &a\n  steps: 1\nppo:\n  <<: *a", "line 2: unknown key ppo.steps"),
        ("stop: &a\n  steps: 1\nvalidation:\n  <<: *a\n  steps: 0", "line 5: validation.steps is '0'"),
        ("ppo:\n  <<: {lr: 1}\n  lr: 1\n  lr: 1", "line 3: ppo.lr is set again on line 4"),
        ("ppo:\n  <<: fast", "line 2: << takes a section"),
        ("ppo:\n  '<<': {lr: 1}", "line 2: unknown key ppo.<<"),
        ("ppo: &a\n  <<: [*a, *a]", "line 2: << is nested too deeply"),
        pytest.param(MERGES, "with its aliases written out", id="merges"),
        ("seed: 1\n---\nseed: 2", "line 3: a file holds one experiment"),
        pytest.param(ALIASES, "with its aliases written out", id="aliases"),
        pytest.param("? " + "a." * 400_000 + "a\n: 1", "a key is longer than 200", id="dotted"),
        pytest.param("a: [" + "1," * 400_000 + "]", "more than 100,000 values", id="list"),
        pytest.param("a: " + "[" * 50_000, "nest", id="deep"),
        pytest.param("#" * (MAX_BYTES + 1), "larger than", id="large"),
    ],
)
def test_a_wrong_file_is_refused_by_its_key_and_line(load, content, message):
    with pytest.raises(ValueError, match=re.escape(message)) as refusal:
        load(content)
    assert "mine.yaml" in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "first-blind"),
        (["frist-blind"], "neither a file nor a shipped experiment"),
        (["first-blind", "stop.step=5"], "command line: unknown key stop.step; the nearest is stop.steps"),
        (["first-blind", "stop.steps"], "key=value"),
        (["first-blind", f"rollout.runners={usable_cpus() + 1}"], f"this machine has {usable_cpus()}"),
        (["first-blind", "rollout.envs=65536", "rollout.steps=65536"], "GB"),
        (["first-blind", "--redis", f"redis://127.0.0.1:{free_port()}"], "cannot use Redis"),
        (["--resume", "nothing"], "not a run folder"),
    ],
    ids=range(8),
)
def test_train_refuses_bad_input_before_it_makes_anything(cli, tmp_path, arguments, message):
    status, _, err = cli("train", *arguments, "--out", tmp_path / "out")
    assert (status, err.count("\n")) == (2, 1)
    assert message in err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", shipped_experiments())
def test_a_shipped_experiment_loads_and_survives_being_saved(load, name):
    for _, experiment in load_study(shipped_experiments()[name]).points:
        assert experiment.name.partition(",")[0] == name
        assert load(dump_experiment(experiment)) == experiment


@pytest.mark.parametrize("env_id", DESIGNS)
def test_the_docs_list_every_key_with_its_default(load, env_id):
    table = dict(re.findall(r"^\| `([\w.]+)` \| (.*?) \|", (ROOT / "docs/experiments.md").read_text(), re.M))
    keys = key_types(env_id)
    leaves = {".".join(key) for key in keys if not any(other[:-1] == key for other in keys)}
    changes = {f"stages.NAME.{key}" for key in leaves if key.startswith("ppo.")}  # One row stands for them.
    assert leaves - changes <= table.keys()
    stated = [f"{key}={table[key].strip('`')}" for key in leaves - changes - {"name", "env_id"}]
    assert load(f"env_id: {env_id}", *stated) == load(f"env_id: {env_id}", "stages.NAME.kind=ppo")
