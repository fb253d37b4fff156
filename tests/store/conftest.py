import pytest

from balatro_cluster.store import open_store


@pytest.fixture(params=["sqlite", "redis"])
def store_address(request, tmp_path):
    """The arguments of `open_store`."""
    return tmp_path / "my runs?", request.getfixturevalue("redis_url") if request.param == "redis" else None


@pytest.fixture
def store(store_address):
    return open_store(*store_address)
