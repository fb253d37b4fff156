"""The items that an encoding knows. It is frozen, so that a new item or deck moves no id and no column."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.kinds import BY_KEY, KINDS, Kind

UNKNOWN: Final = -1


@final
class Vocabulary:
    """Ids count from `first_id`, through all the groups. A later item has the id 0, as a hidden one does."""

    def __init__(self, groups: list[list[str]], first_id: i64) -> None:
        self.size = first_id
        self.ids = vec[i64]([0] * len(KINDS))
        self.places = vec[i64]([UNKNOWN] * len(KINDS))
        for keys in groups:
            for place, key in enumerate(keys):
                self.ids[BY_KEY[key].index] = self.size
                self.places[BY_KEY[key].index] = place
                self.size += 1

    def id_of(self, kind: Kind) -> i64:
        return self.ids[kind.index]

    def place_of(self, kind: Kind) -> i64:
        """Within its group, or `UNKNOWN`."""
        return self.places[kind.index]
