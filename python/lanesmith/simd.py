"""A GPU's packed arithmetic on NumPy arrays, element by element, exact and vectorised.

Operands broadcast together. Arrays must share one dtype, which plain numbers take too: nothing is promoted, because
the width decides where a sum wraps. The ``relu`` functions take signed integers. The ``h`` functions take ``float16``,
or ``bfloat16`` from the ml_dtypes package, and follow NVIDIA's rules.
"""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
from numpy.typing import ArrayLike

from . import _native
from ._evaluate import pack

_Array: TypeAlias = npt.NDArray[Any]


def add_min(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """``min(a + b, c)``, where the sum wraps."""
    return _apply("add_min", a, b, c)


def add_max(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """``max(a + b, c)``, where the sum wraps."""
    return _apply("add_max", a, b, c)


def add_min_relu(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """``max(min(a + b, c), 0)``, where the sum wraps."""
    return _apply("add_min_relu", a, b, c)


def add_max_relu(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """``max(a + b, c, 0)``, where the sum wraps."""
    return _apply("add_max_relu", a, b, c)


def min_relu(a: ArrayLike, b: ArrayLike) -> _Array:
    """``max(min(a, b), 0)``."""
    return _apply("min_relu", a, b)


def max_relu(a: ArrayLike, b: ArrayLike) -> _Array:
    """``max(a, b, 0)``."""
    return _apply("max_relu", a, b)


def min3(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """The least of three."""
    return _apply("min3", a, b, c)


def max3(a: ArrayLike, b: ArrayLike, c: ArrayLike) -> _Array:
    """The greatest of three."""
    return _apply("max3", a, b, c)


def add_sat(a: ArrayLike, b: ArrayLike) -> _Array:
    """``a + b``, held within the dtype's range."""
    return _apply("add_sat", a, b)


def sub_sat(a: ArrayLike, b: ArrayLike) -> _Array:
    """``a - b``, held within the dtype's range."""
    return _apply("sub_sat", a, b)


def dp4a(a: ArrayLike, b: ArrayLike, total: ArrayLike = 0, *, sat: bool = False) -> _Array:
    """``total`` plus the dot product of the last axes of ``a`` and ``b``, which are four ``int8`` or ``uint8`` each.

    The result is ``uint32`` if both are unsigned, and otherwise ``int32``. It wraps, unless ``sat``.
    """
    a, b = np.asarray(a), np.asarray(b)
    if any(operand.shape[-1:] != (4,) or operand.dtype not in (np.int8, np.uint8) for operand in (a, b)):
        raise TypeError("dp4a needs arrays of int8 or uint8 whose last axis has four elements")
    dtype = np.dtype(np.uint32 if a.dtype == b.dtype == np.uint8 else np.int32)
    totals = np.asarray(total, dtype) if type(total) is int else np.asarray(total).astype(dtype, casting="safe")
    return _call("dp4a_sat" if sat else "dp4a", f"{a.dtype} {b.dtype}", [pack(a), pack(b), totals], [], dtype)


def hadd2(a: ArrayLike, b: ArrayLike, *, ftz: bool = False, sat: bool = False) -> _Array:
    """``a + b``, as ``HADD2`` with those modifiers."""
    return _apply("hadd2", a, b, ftz=ftz, sat=sat)


def hmul2(a: ArrayLike, b: ArrayLike, *, ftz: bool = False, fmz: bool = False, sat: bool = False) -> _Array:
    """``a * b``, as ``HMUL2`` with those modifiers."""
    return _apply("hmul2", a, b, ftz=ftz, fmz=fmz, sat=sat)


def hfma2(
    a: ArrayLike,
    b: ArrayLike,
    c: ArrayLike,
    *,
    ftz: bool = False,
    fmz: bool = False,
    sat: bool = False,
    relu: bool = False,
) -> _Array:
    """``a * b + c`` rounded once, as ``HFMA2`` with those modifiers."""
    return _apply("hfma2", a, b, c, ftz=ftz, fmz=fmz, sat=sat, relu=relu)


def _apply(name: str, *operands: ArrayLike, **modifiers: bool) -> _Array:
    dtypes = {np.asarray(operand).dtype.name for operand in operands if type(operand) not in (int, float)}
    if len(dtypes) != 1:
        raise TypeError(f"{name} needs arrays of one dtype, but was given {', '.join(sorted(dtypes)) or 'none'}")
    dtype = np.dtype(dtypes.pop())
    if dtype.kind in "iu" and any(isinstance(operand, float) for operand in operands):
        raise TypeError(f"{name} cannot mix a float with arrays of {dtype}")
    chosen = [modifier for modifier, wanted in modifiers.items() if wanted]
    return _call(name, dtype.name, [np.asarray(operand, dtype) for operand in operands], chosen, dtype)


def _call(name: str, types: str, operands: list[_Array], modifiers: list[str], dtype: np.dtype[Any]) -> _Array:
    arrays = np.broadcast_arrays(*operands)
    result = _native.simd(name, types, [_whole_words(array) for array in arrays], modifiers)
    return np.frombuffer(result, dtype, arrays[0].size).reshape(arrays[0].shape)


def _whole_words(array: _Array) -> memoryview:
    """The array's bytes, copied only if they are not already aligned 32-bit words."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if data.size % 4 or data.ctypes.data % max(array.itemsize, 4):
        data = np.concatenate([data, np.zeros(-data.size % 4, np.uint8)])
    return data.data
