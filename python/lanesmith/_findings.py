"""What a launch's checks find."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._place import Place, with_tuples


@dataclass(frozen=True)
class _Action:
    action: str
    """What it did, such as ``reads it``."""


@dataclass(frozen=True)
class Side(Place, _Action):
    """One lane's run of one instruction, as a part of a `Finding`."""

    values: dict[str, str]
    """The values that matter, by name, as text."""


@dataclass(frozen=True)
class Finding:
    """One kind of trouble at one place, however often it happened. The details are those of the first time."""

    kind: Literal["race", "uninit", "wait", "nan", "infinity", "underflow"]
    is_error: bool
    """Whether it fails the launch."""
    message: str
    count: int
    """How many times it happened, counting each lane."""
    reached_output: bool | None
    """For a NaN or an infinity: whether it, or another that came of it, was stored in global memory."""
    help: str | None
    sides: tuple[Side, ...]
    """The first is where it was noticed. A second is the other access, the load, or the first read."""
    text: str
    """All of it, as the command prints it."""

    def __str__(self) -> str:
        return self.text


def findings_from_json(records: Iterable[Mapping[str, Any]]) -> tuple[Finding, ...]:
    return tuple(Finding(**{**record, "sides": tuple(map(_side, record["sides"]))}) for record in records)


def _side(record: Mapping[str, Any]) -> Side:
    return Side(**with_tuples(record))
