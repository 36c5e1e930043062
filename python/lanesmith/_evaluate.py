"""A few instructions, run over whole arrays of register values."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._errors import InputError

# Elements for each native call: whole waves, and few enough for Ctrl-C to be prompt.
_CHUNK = 1 << 18


def evaluate(
    target: str,
    code: str,
    inputs: Mapping[str, npt.ArrayLike] | None = None,
    outputs: Mapping[str, npt.DTypeLike] | Iterable[str] | None = None,
    *,
    timeout: float = 5.0,
) -> dict[str, npt.NDArray[Any]]:
    """Run statements in ``target``'s own syntax once for each element of the inputs, which broadcast together.

    An integer input must fit its register. Any other gives its bits, from the register's low end; `pack` puts several
    numbers in one register. Registers with no input start as zero.

    ``outputs`` names the registers to read, by default those that the code writes, and may map each to a dtype such
    as ``numpy.float32`` or ``(numpy.float16, 2)``. Without one, a result is unsigned integers.

    ``timeout`` is how many seconds one wave may run before it is taken to be in an endless loop.
    """
    snippet = _native.Snippet(target, code, timeout)
    values = {name: _as_register(name, value, snippet.size(name)) for name, value in (inputs or {}).items()}
    shape = np.broadcast_shapes(*(value.shape for value in values.values()))
    names = snippet.written() if outputs is None else [outputs] if isinstance(outputs, str) else list(outputs)
    wanted = outputs if isinstance(outputs, Mapping) else {}
    dtypes = [_result_dtype(name, wanted.get(name), snippet.size(name)) for name in names]

    count = math.prod(shape)
    results = [np.empty((count, dtype.itemsize), np.uint8) for dtype in dtypes]
    columns = {name: _flat(value, shape) for name, value in values.items()}
    for start in range(0, count, _CHUNK):
        part, length = slice(start, start + _CHUNK), min(_CHUNK, count - start)
        given = [(name, (column if len(column) == 1 else column[part]).tobytes()) for name, column in columns.items()]
        for result, data in zip(results, snippet.evaluate(length, given, names), strict=True):
            result[part] = np.frombuffer(data, np.uint8).reshape(length, -1)[:, : result.shape[1]]
    return {
        name: result.view(dtype.base).reshape(shape + dtype.shape)
        for name, dtype, result in zip(names, dtypes, results, strict=True)
    }


def pack(elements: npt.ArrayLike) -> npt.NDArray[Any]:
    """Join an array's last axis into one register's value, with element 0 in the low bits.

    ``pack(numpy.float16([1, 2]))`` is ``0x40003c00``.
    """
    array = _little_endian(np.atleast_1d(elements))
    return np.ascontiguousarray(array).view(_bits_dtype(array.shape[-1] * array.itemsize))[..., 0]


def _little_endian(array: npt.NDArray[Any]) -> npt.NDArray[Any]:
    return array.astype(array.dtype.newbyteorder("<"), copy=False)


def _bits_dtype(size: int) -> np.dtype[Any]:
    return np.dtype(f"<u{size}" if size in (1, 2, 4, 8) else f"V{size}")


def _result_dtype(name: str, wanted: npt.DTypeLike | None, size: int) -> np.dtype[Any]:
    dtype = _bits_dtype(size) if wanted is None else np.dtype(wanted)
    if not 0 < dtype.itemsize <= size or dtype.hasobject or not dtype.base.isnative:
        raise InputError(f"`{name}` has {size} bytes, which cannot be read as {dtype}")
    return dtype


def _as_register(name: str, value: npt.ArrayLike, size: int) -> npt.NDArray[Any]:
    """An array of the same shape, whose items are exactly the register's bytes."""
    array = _little_endian(np.asarray(value))
    if array.dtype.kind in "iu" and array.itemsize != size:
        if array.size and not -(1 << (8 * size - 1)) <= int(array.min()) <= int(array.max()) < 1 << (8 * size):
            raise InputError(f"the values for `{name}` do not all fit in its {size} bytes")
        if size in (1, 2, 4, 8):
            return array.astype(_bits_dtype(size))
    if array.itemsize > size or array.dtype.hasobject or array.dtype.kind in "SU":
        raise InputError(f"`{name}` has {size} bytes, which cannot hold {array.dtype}: give a dtype such as float32")
    if array.itemsize == size:
        return array
    padded = np.zeros((*array.shape, size), np.uint8)
    if array.dtype.kind == "i":
        padded[array < 0] = 0xFF
    padded[..., : array.itemsize] = np.ascontiguousarray(array[..., None]).view(np.uint8)
    return padded.view(f"V{size}")[..., 0]


def _flat(value: npt.NDArray[Any], shape: tuple[int, ...]) -> npt.NDArray[Any]:
    """A lone value stays so, which lets a wave's lanes share a scalar register."""
    return (value if value.size == 1 else np.broadcast_to(value, shape)).reshape(-1)
