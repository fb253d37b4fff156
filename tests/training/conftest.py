import pytest

from balatro_policies.network import torch_threads


@pytest.fixture(autouse=True)
def _one_thread():
    """On a busy machine, more threads make small batches many times slower."""
    with torch_threads(1):
        yield
