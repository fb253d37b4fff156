import pytest

from tests.golden.trajectories import CASES, first_difference, recording


@pytest.mark.parametrize("case", CASES)
def test_a_released_env_shows_and_pays_what_it_did(case):
    assert first_difference(case, recording(case)) is None


def test_a_failure_names_the_first_step_and_feature_that_differ():
    golden = recording("assisted-red-white")
    golden["state"][[7, 9], 4] = 9.0
    assert first_difference("assisted-red-white", golden).startswith(
        "step 7: state[4] (money) was 9.0, and is"
    )
