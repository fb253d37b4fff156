from contextlib import closing

import pytest

from tests.cluster.machines import Network


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    with closing(Network(tmp_path_factory.mktemp("network"))) as made:
        yield made
