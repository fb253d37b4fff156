import math
import re
from itertools import islice

import pytest

from balatro_envs import seeds
from balatro_envs.seeds import LIST_LENGTH, STREAM_LENGTH, TrainingSeeds, list_of, seed_list


def test_the_evaluation_list_never_changes():
    assert seed_list("evaluation", 3) == ["EXSQAC76", "1Y8XCMS1", "MYP5EYCV"]


def test_no_two_numbers_share_a_seed():
    assert math.gcd(seeds._STRIDE, seeds._SEEDS) == 1


@pytest.mark.parametrize("name", ["evaluation", "validation", "tuning"])
def test_a_list_owns_its_seeds_from_end_to_end(name):
    both_ends = seed_list(name, 200) + seed_list(name, 200, start=LIST_LENGTH - 200)
    assert {list_of(seed) for seed in both_ends} == {name}
    with pytest.raises(ValueError, match="1,000,000 seeds"):
        seed_list(name, 2, start=LIST_LENGTH - 1)


def test_training_steps_over_the_lists_when_it_wraps_around():
    stream = TrainingSeeds()
    stream.position = seeds._TRAINING_SEEDS - 100
    drawn = list(islice(stream, 200))
    assert len(set(drawn)) == 200
    assert {list_of(seed) for seed in drawn} == {None}
    assert all(re.fullmatch("[1-9A-NP-Z]{8}", seed) for seed in drawn)


def test_streams_repeat_for_a_seed_and_start_far_apart():
    assert next(TrainingSeeds(7, 3)) == next(TrainingSeeds(7, 3)) != next(TrainingSeeds(8, 3))
    assert TrainingSeeds(7, 4).position - TrainingSeeds(7, 3).position == STREAM_LENGTH
    assert next(TrainingSeeds()) != next(TrainingSeeds())
