"""From GCN source to a binary, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from . import _native
from ._module import Defines, Source, StrPath, as_definitions, as_folders, as_input, warn


def assemble(
    source: Source,
    *,
    target: str | None = None,
    format: Literal["rawcode", "amd", "amdcl2", "gallium", "rocm"] | None = None,
    defines: Defines | None = None,
    include_dirs: Iterable[StrPath] = (),
) -> bytes:
    """Assemble GCN source in CLRX's syntax, as ``lanesmith asm`` does. The source's directives override the options.

    A string is always source text: name a file with a `pathlib.Path`.
    """
    given = _contents(f"{source}\n" if isinstance(source, str) else source)
    binary, warnings, printed = _native.assemble(
        *given, target, format, as_definitions(defines), as_folders(include_dirs)
    )
    warn(warnings)
    print(printed, end="")
    return binary


def disassemble(
    binary: Source, *, target: str | None = None, raw: bool = False, wave32: bool = False, exact: bool = False
) -> str:
    """List a binary's code, data and settings, as ``lanesmith dis -mdC`` does. Give its bytes or its path.

    With `exact`, the result is GCN source that can be edited, and that `assemble` turns back into the same bytes.
    `raw` takes the input for GCN instructions alone, which `target` and `wave32` then describe.
    """
    return _native.disassemble(*_contents(binary), target, raw, wave32, exact)


def _contents(source: Source) -> tuple[str, bytes]:
    given = as_input(source)
    return (given, Path(given).read_bytes()) if isinstance(given, str) else given
