"""A record of each instruction that a launch runs, with the values that it wrote."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import numpy.typing as npt


@dataclass(frozen=True, kw_only=True)
class TraceFilter:
    """Chooses the steps of a trace. A step must pass each choice that is not ``None``."""

    groups: Iterable[int | Sequence[int]] | None = None
    """Work-groups, each as its place in the grid."""
    waves: Iterable[int] | None = None
    lanes: Iterable[int] | None = None
    """The other lanes' values are left out."""
    lines: Iterable[int] | None = None
    """With all that their macro calls expand to. They add to ``addresses``."""
    file: str | None = None
    """The file of ``lines``, if it is an included one."""
    addresses: Iterable[int] | None = None
    limit: int = 10_000
    """How many steps to keep."""


def filter_settings(trace: "bool | TraceFilter") -> dict[str, object] | None:
    if not isinstance(trace, TraceFilter):
        return filter_settings(TraceFilter()) if trace else None
    groups = [[*place, 0, 0][: max(len(place), 3)] for place in map(_place, _chosen("groups", trace.groups))]
    spans = {name: _spans(name, getattr(trace, name)) for name in ("waves", "lanes", "lines", "addresses")}
    return {"groups": groups, "file": trace.file, "limit": trace.limit, **spans}


def _place(group: int | Sequence[int]) -> list[int]:
    return list(group) if isinstance(group, Iterable) else [group]


def _chosen(name: str, choice: Iterable[Any] | None) -> list[Any]:
    if choice is None:
        return []
    if not isinstance(choice, Iterable) or not (chosen := list(choice)):
        raise ValueError(f"a trace's {name} must be None or a collection that is not empty, not {choice!r}")
    return chosen


def _spans(name: str, numbers: Iterable[int] | None) -> list[tuple[int, int]]:
    if isinstance(numbers, range) and numbers.step == 1 and numbers:
        return [(numbers[0], numbers[-1])]
    return [(number, number) for number in map(operator.index, _chosen(name, numbers))]


@dataclass(frozen=True, eq=False)
class Write:
    """What one register holds after an instruction wrote it."""

    type: str | None
    """The type that the instruction used, such as ``f16x2``, or ``bool``. A load takes that of its array."""
    lanes: tuple[int, ...] | None
    """The lanes that were written, or ``None`` for a scalar register, which has one value."""
    bits: tuple[int, ...]
    values: npt.NDArray[Any]
    """The same in that type, with a second axis for packed elements. ``bf16`` and untyped values are unsigned."""


@dataclass(frozen=True)
class Access:
    """One lane's access to memory."""

    kind: Literal["load", "store", "atomic"]
    lane: int | None
    """``None`` for one access that serves the whole wave."""
    memory: str
    """An argument's name, ``shared``, ``private``, or words for other memory."""
    offset: int
    size: int
    bits: int
    """What was loaded or stored, or what an atomic instruction left once all its lanes were done."""


@dataclass(frozen=True, eq=False)
class Step:
    """One wave's run of one instruction."""

    instruction: str
    file: str | None
    line: int | None
    address: int | None
    group: tuple[int, int, int]
    wave: int
    mask: int
    """The active lanes, as bits."""
    writes: dict[str, Write] = field(repr=False)
    """By the register's name."""
    accesses: tuple[Access, ...] = field(repr=False)
    fault: bool


@dataclass(frozen=True, eq=False)
class Trace:
    """The steps of a launch that passed its filter."""

    steps: tuple[Step, ...] = field(repr=False)
    omitted: int
    """How many more came after the filter's limit."""
    text: str = field(repr=False)
    """All of it, as ``lanesmith run --trace`` prints it."""

    def __str__(self) -> str:
        return self.text


def trace_from_json(record: Mapping[str, Any] | None) -> Trace | None:
    return None if record is None else Trace(tuple(map(_step, record["steps"])), record["omitted"], record["text"])


def _step(record: Mapping[str, Any]) -> Step:
    converted = {
        "group": tuple(record["group"]),
        "mask": int(record["mask"], 16),
        "writes": {write["register"]: _write(write) for write in record["writes"]},
        "accesses": tuple(map(_access, record["accesses"])),
    }
    return Step(**{**record, **converted})


def _write(record: Mapping[str, Any]) -> Write:
    rows = [bytes.fromhex(bits[2:])[::-1] for bits in record["bits"]]
    size = len(rows[0])
    # Mere bits go in the widest unsigned integers that divide them.
    width = min(size & -size, 8)
    name, _, count = (record["type"] or f"u{8 * width}x{size // width}").replace("bf", "u").partition("x")
    dtype = np.dtype(bool if name == "bool" else f"<{name[0]}{int(name[1:]) // 8}")
    values = np.frombuffer(b"".join(rows), dtype).reshape(len(rows), -1)
    values = values[:, 0] if count in ("", "1") else values
    lanes = None if record["lanes"] is None else tuple(record["lanes"])
    return Write(record["type"], lanes, tuple(int(bits, 16) for bits in record["bits"]), values)


def _access(record: Mapping[str, Any]) -> Access:
    bits = record["bits"]
    return Access(record["kind"], record["lane"], record["memory"], record["offset"], len(bits) // 2 - 1, int(bits, 16))
