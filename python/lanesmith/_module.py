"""Modules, their kernels, and launches."""

import functools
import json
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, SupportsIndex, TypeAlias

from . import _native
from ._arguments import Native, Param, convert
from ._errors import InputError, LanesmithWarning, LaunchError
from ._findings import Finding, findings_from_json
from ._stats import Stats, stats_from_json
from ._trace import Trace, TraceFilter, filter_settings, trace_from_json

StrPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = StrPath | bytes | bytearray | memoryview
Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Defines: TypeAlias = Mapping[str, str | int | None]


class Recipe(NamedTuple):
    """What was asked of `load`. An input is a path, or a name with its contents."""

    inputs: tuple[str | tuple[str, bytes], ...]
    target: str | None
    defines: tuple[str, ...]
    include_dirs: tuple[str, ...]


def load(
    *sources: Source,
    target: str | None = None,
    defines: Defines | None = None,
    include_dirs: Iterable[StrPath] = (),
) -> "Module":
    """Load source text, a listing or a binary. Its kind is recognised from its content.

    A string is source text if it has a newline or a brace, and otherwise a path. Several PISA modules are linked, and
    several GCN sources are assembled as one. ``target`` names the device to assemble or compile for, or picks one from
    a file that has several. ``defines`` and ``include_dirs`` are the command's ``-D`` and ``-I``.
    """
    recipe = Recipe(tuple(map(as_input, sources)), target, as_definitions(defines), as_folders(include_dirs))
    native = _native.Module(recipe, {})
    warn(native.warnings())
    return Module(recipe, native)


def as_input(source: Source) -> str | tuple[str, bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return "<bytes>", bytes(source)
    if isinstance(source, str) and ("\n" in source or ("{" in source and not os.path.exists(source))):
        return "<string>", source.encode()
    return os.fspath(source)


def as_definitions(defines: Defines | None) -> tuple[str, ...]:
    return tuple(name if value is None else f"{name}={_spell(value)}" for name, value in (defines or {}).items())


def _spell(value: str | int) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def as_folders(folders: Iterable[StrPath] | StrPath) -> tuple[str, ...]:
    return tuple(os.fspath(folder) for folder in ([folders] if isinstance(folders, str | os.PathLike) else folders))


def warn(texts: Iterable[str]) -> None:
    """Blames the caller of the public function that calls this."""
    for text in texts:
        warnings.warn(text, LanesmithWarning, stacklevel=3)


class Module(Mapping[str, "Kernel"]):
    """The kernels of a file, by name. `load` makes one.

    A pickle carries every file that loading read, and the output of NVIDIA's tools, so a worker needs neither.
    """

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def __init__(self, recipe: Recipe, native: _native.Module) -> None:
        self._recipe = recipe
        self._native = native

    @property
    def target(self) -> str:
        """What the code is for, such as ``gfx906``, ``sm_90`` or ``pisa``."""
        return self._native.target()

    def __getitem__(self, name: str) -> "Kernel":
        """A C++ kernel is also found by its plain name, unless that is overloaded."""
        try:
            return Kernel(self, self._native.kernel(name))
        except InputError as error:
            missing = KeyError(name)
            missing.add_note(str(error))
            raise missing from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.names())

    def __len__(self) -> int:
        return len(self._native.names())

    def __repr__(self) -> str:
        return f"<lanesmith.Module for {self.target}: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Callable[..., "Module"], tuple[object, ...]]:
        return _restore, (self._recipe, tuple(self._native.snapshot().items()))


# A worker gets the same module with task after task.
@functools.lru_cache(maxsize=16)
def _restore(recipe: Recipe, snapshot: tuple[tuple[str, bytes], ...]) -> Module:
    return Module(recipe, _native.Module(recipe, dict(snapshot)))


@dataclass(frozen=True)
class Report:
    """What a finished launch has to say."""

    kernel_seconds: float
    """How long it took, with any translating and compiling that it needed."""
    findings: tuple[Finding, ...]
    """What the checks found: only warnings, unless findings are allowed."""
    trace: Trace | None
    """If the launch asked for one."""
    stats: Stats | None
    """If the launch asked for them."""


class Kernel:
    """One kernel of a `Module`. Call it to launch it."""

    def __init__(self, module: Module, native: _native.Kernel) -> None:
        info = json.loads(native.json())
        self._native = native
        self.module = module
        self.name: str = info["name"]
        self.params = None if info["params"] is None else tuple(Param(**param) for param in info["params"])
        """``None`` if the file does not say, as in a bare SASS listing."""
        self.lanes: int = info["lanes"]
        self.max_block_size: int = info["max_block_size"]
        self.required_block: tuple[int, int, int] | None = info["required_block"] and tuple(info["required_block"])
        self.resources: dict[str, int] = info["resources"]

    def __call__(
        self,
        grid: Size,
        block: Size,
        args: Sequence[object] = (),
        *,
        shared_mem: int = 0,
        threads: int | None = None,
        engine: Literal["auto", "interpreter", "compiled", "stepper"] = "auto",
        timeout: float | None = None,
        stack: int | None = None,
        max_work_items: int | None = None,
        check: str | Iterable[str] = (),
        silence: str | Iterable[str] = (),
        allow_findings: bool = False,
        trace: bool | TraceFilter = False,
        stats: bool = False,
    ) -> Report:
        """Run ``grid`` work-groups of ``block`` work-items each, and wait for them.

        An argument is a contiguous array, used in place; a NumPy scalar; a `Local`; or ``None``, a null pointer. The
        options are those of ``lanesmith run``. Other Python threads run meanwhile, and Ctrl-C stops the kernel.

        Raises `LaunchError` if the launch does not suit the kernel, `Fault` if the kernel does not finish, and
        `CheckError` if a check finds an error, unless ``allow_findings`` is set.
        """
        settings = {
            "grid": _axes("grid", grid),
            "block": _axes("block", block),
            "shared_mem": _count("shared_mem", shared_mem),
            "threads": _count("threads", threads, least=1),
            "engine": engine,
            "timeout": timeout,
            "stack": _count("stack", stack),
            "max_work_items": _count("max_work_items", max_work_items, bits=64),
            "check": check.split(",") if isinstance(check, str) else list(check),
            "silence": [silence] if isinstance(silence, str) else list(silence),
            "allow_findings": allow_findings,
            "trace": filter_settings(trace),
            "stats": stats,
        }
        report, texts = self._native.launch(settings, self._convert(args))
        warn(texts)
        fields = json.loads(report)
        seen = trace_from_json(fields.get("trace")), stats_from_json(fields.get("stats"))
        return Report(fields["kernel_seconds"], findings_from_json(fields["findings"]), *seen)

    def _convert(self, args: Sequence[object]) -> list[Native]:
        if not isinstance(args, tuple | list):
            raise self._refuse(f"the arguments go in a tuple, not a {type(args).__name__}")
        if self.params is not None and len(args) != len(self.params):
            raise self._refuse(f"the number of arguments must be {len(self.params)}, not {len(args)}")
        converted = []
        for index, argument in enumerate(args):
            try:
                converted.append(convert(argument, self.params[index] if self.params else None))
            except LaunchError as error:
                raise self._refuse(f"argument {index + 1} {error}") from error.__cause__
        return converted

    def _refuse(self, why: str) -> LaunchError:
        return LaunchError(f"{why}\n  note: the kernel is {self._native.signature()}")

    def __repr__(self) -> str:
        return f"<lanesmith.Kernel {self._native.signature()}>"

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return operator.getitem, (self.module, self.name)


def _count(what: str, count: int | None, least: int = 0, bits: int = 32) -> int | None:
    if count is not None and not (isinstance(count, SupportsIndex) and least <= count < 1 << bits):
        raise LaunchError(f"`{what}` must be a whole number from {least} to {(1 << bits) - 1}, not {count!r}")
    return count


def _axes(what: str, size: Size) -> list[int]:
    try:
        lengths = [operator.index(length) for length in (size if isinstance(size, Iterable) else [size])]
    except TypeError:
        lengths = []
    if not 1 <= len(lengths) <= 3 or not all(0 < length < 1 << 32 for length in lengths):
        raise LaunchError(f"the {what} must be one to three whole numbers from 1 to {(1 << 32) - 1}, not {size!r}")
    return lengths + [1] * (3 - len(lengths))
