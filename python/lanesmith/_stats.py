"""Counts of what a launch did, by instruction and by line."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Counts:
    """What some instructions did. Memory is judged by one model for all vendors."""

    executions: int
    """How many times a wave ran one of them."""
    active_lanes: int
    """The sum of the active lanes over those times."""
    shared_requests: int
    """Requests to shared memory. One serves up to 32 lanes and 128 bytes."""
    bank_conflicts: int
    """The further passes that they took, because lanes needed different words of one of 32 banks."""
    sectors: int
    """The 32-byte sectors of global memory that each execution touched."""
    ideal_sectors: int
    """The fewest sectors that could hold the same bytes."""


@dataclass(frozen=True)
class Line:
    """The counts for a source line, or for an instruction that has none."""

    file: str | None
    line: int | None
    address: int | None
    text: str
    approximate: bool
    counts: Counts


@dataclass(frozen=True)
class Stats:
    """What a launch did."""

    lanes: int
    """How many lanes a wave has."""
    groups: int
    waves: int
    total: Counts
    mix: dict[str, Counts] = field(repr=False)
    """Each mnemonic that ran, the most frequent first."""
    approximate: tuple[str, ...]
    """Those of them for which hardware may give other bits than the exact ones computed here."""
    lines: tuple[Line, ...] = field(repr=False)
    """Each line that has code, whether it ran or not."""
    text: str = field(repr=False)
    """All of it, as ``lanesmith run --stats`` prints it."""

    def __str__(self) -> str:
        return self.text


def stats_from_json(record: Mapping[str, Any] | None) -> Stats | None:
    if record is None:
        return None
    converted = {
        "total": Counts(**record["total"]),
        "mix": {mnemonic["name"]: Counts(**mnemonic["counts"]) for mnemonic in record["mix"]},
        "approximate": tuple(mnemonic["name"] for mnemonic in record["mix"] if mnemonic["approximate"]),
        "lines": tuple(Line(**{**line, "counts": Counts(**line["counts"])}) for line in record["lines"]),
    }
    return Stats(**{**record, **converted})
