"""What a launch's checks find."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Side:
    """One lane's run of one instruction, as a part of a `Finding`."""

    action: str
    """What it did, such as ``reads it``."""
    instruction: str
    file: str | None
    line: int | None
    address: int | None
    group: tuple[int, int, int]
    work_item: tuple[int, int, int]
    wave: int
    lane: int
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
    return Side(**{**record, "group": tuple(record["group"]), "work_item": tuple(record["work_item"])})
