"""Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU.

A kernel is called as CuPy's ``RawKernel`` is, on NumPy arrays::

    module = lanesmith.load("saxpy.hsaco")
    module["saxpy"]((4,), (64,), (x, y, np.float32(2), np.int32(n)))
"""

import importlib

from . import _native

__version__ = _native.VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *
else:
    # The command lives in this package too, and must not wait for NumPy to load.
    def __getattr__(name: str) -> object:
        api = importlib.import_module("._api", __name__) if name == "__all__" or name[0] != "_" else None
        if name == "__all__" or name in getattr(api, "__all__", ()):
            return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
