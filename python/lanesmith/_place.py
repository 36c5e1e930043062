"""Where something happened in a launch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


# Only the fields are handed down. An exception keeps its own constructor, text and identity.
@dataclass(frozen=True, init=False, repr=False, eq=False, match_args=False)
class Place:
    """One lane's run of one instruction."""

    instruction: str
    file: str | None
    line: int | None
    address: int | None
    group: tuple[int, int, int]
    """The work-group's place in the grid."""
    work_item: tuple[int, int, int]
    """The work-item's place in its work-group."""
    wave: int
    lane: int


def with_tuples(record: Mapping[str, Any]) -> dict[str, Any]:
    """Give a record from JSON tuples in place of its lists."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
