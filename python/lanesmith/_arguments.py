"""From Python objects to a kernel's arguments. An array is never copied, since the kernel's writes would be lost."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import LaunchError

Native: TypeAlias = tuple[bytes | memoryview, str] | int | None
"""A value or an array, each with its number type's name; a size of local memory; or a null pointer."""


@dataclass(frozen=True)
class Param:
    """One parameter of a kernel. The name and the type are ``None`` where the file does not keep them."""

    name: str | None
    type: str | None
    element: str | None
    """The number type that ``type`` spells or points to, such as ``f32``."""
    kind: Literal["buffer", "local", "value", "buffer_or_value"]
    size: int


@dataclass(frozen=True)
class Local:
    """An OpenCL ``local`` pointer, to this many bytes of each work-group's shared memory."""

    nbytes: int


def convert(argument: object, param: Param | None) -> Native:
    """Raises a `LaunchError` whose text follows the words "argument N"."""
    if argument is None:
        return None
    if isinstance(argument, Local):
        if not 0 <= argument.nbytes < 1 << 32:
            raise LaunchError(f"is {argument}, which is out of range")
        return argument.nbytes
    if isinstance(argument, np.generic) and not argument.dtype.hasobject:
        return argument.tobytes(), _type_name(argument.dtype)
    if isinstance(argument, int | float):
        return convert(_number(argument, param)[()], param)
    array = _as_array(argument)
    is_structure = isinstance(argument, bytes) or array.dtype.names is not None or array.ndim == 0
    if param and param.kind == "value" and is_structure:
        return array.tobytes(), _type_name(array.dtype)
    return _in_place(array), _type_name(array.dtype)


def _type_name(dtype: np.dtype[Any]) -> str:
    return f"{dtype.kind}{8 * dtype.itemsize}"


def _number(number: float, param: Param | None) -> npt.NDArray[Any]:
    """A plain number takes the parameter's type. Where the file does not give that, a wrong guess would be silent."""
    if param and param.kind in ("buffer", "local"):
        raise LaunchError(f"is a number, but the kernel takes {'an array' if param.kind == 'buffer' else 'a Local'}")
    if not param or not param.element or param.element == "bf16":
        example = f"numpy.{'float32' if isinstance(number, float) else 'int32'}({number})"
        raise LaunchError(f"is a plain number, and the file does not say which type it needs: write, say, {example}")
    dtype = np.dtype(f"{param.element[0]}{int(param.element[1:]) // 8}")
    if dtype.kind != "f" and (isinstance(number, float) or not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max):
        raise LaunchError(f"is {number}, which `{param.type}` cannot hold")
    return np.array(number, dtype)


def _as_array(argument: Any) -> npt.NDArray[Any]:
    """A view of anything that shares its memory: an array, a ``bytearray``, a tensor on the CPU."""
    try:
        if isinstance(argument, np.ndarray):
            array = np.asarray(argument)
        elif hasattr(argument, "__dlpack__"):
            array = np.from_dlpack(argument)
        else:
            array = np.asarray(memoryview(argument))
    except (TypeError, ValueError, BufferError, RuntimeError) as cause:
        raise LaunchError(f"is a {type(argument).__name__}, not a NumPy array or scalar in host memory") from cause
    if array.dtype.hasobject:
        raise LaunchError("holds Python objects, not numbers")
    if array.dtype != array.dtype.newbyteorder("<"):
        raise LaunchError("is big-endian: convert it with `a.astype(a.dtype.newbyteorder('<'))`")
    return array


def _in_place(array: npt.NDArray[Any]) -> memoryview:
    if array.flags.f_contiguous and not array.flags.c_contiguous:
        raise LaunchError("is in Fortran order: pass `numpy.ascontiguousarray(a)`, or `a.T` for its memory as it lies")
    if not array.flags.c_contiguous:
        raise LaunchError("is strided, not contiguous: pass `numpy.ascontiguousarray(a)`")
    if not array.flags.aligned:
        raise LaunchError("is not aligned for its dtype: pass `a.copy()`")
    return array.reshape(-1).view(np.uint8).data
