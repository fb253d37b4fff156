import gc
import itertools
import math
import multiprocessing
import operator
import time
from contextlib import closing

import pytest

from balatro_cluster.runtime.cores import on_cores


def test_endless_tasks_are_read_as_they_are_needed():
    tasks = itertools.count()
    with closing(on_cores(math.factorial, tasks, 2)) as results:
        first = dict(itertools.islice(results, 20))
    assert first == {n: math.factorial(n) for n in first} and 20 <= next(tasks) <= 24


def test_closing_does_not_wait_for_the_tasks_under_way():
    before = set(multiprocessing.active_children())
    with closing(on_cores(time.sleep, [0, 3600, 3600, 3600], 2)) as results:
        assert next(results) == (0, None)
    assert set(multiprocessing.active_children()) <= before


def test_workers_collect_garbage_as_seldom_as_the_command_does():
    assert dict(on_cores(operator.call, [gc.get_threshold], 2)) == {gc.get_threshold: gc.get_threshold()}


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(ValueError, match="negative"):
        list(on_cores(math.factorial, [3, -1], 2))


def test_a_worker_that_dies_while_it_hands_over_a_large_result_is_an_error():
    with pytest.raises(ChildProcessError), closing(on_cores(bytes, itertools.repeat(2**24), 2)) as results:
        for number, _ in enumerate(results):
            if number == 4:
                multiprocessing.active_children()[-1].kill()
