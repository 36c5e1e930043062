"""Everything that the package offers."""

from . import simd
from ._arguments import Local, Param
from ._assembly import assemble, disassemble
from ._errors import Error, Fault, InputError, LanesmithWarning, LaunchError, Message
from ._evaluate import evaluate, pack
from ._module import Kernel, Module, Report, load

__all__ = [
    "Error",
    "Fault",
    "InputError",
    "Kernel",
    "LanesmithWarning",
    "LaunchError",
    "Local",
    "Message",
    "Module",
    "Param",
    "Report",
    "assemble",
    "disassemble",
    "evaluate",
    "load",
    "pack",
    "simd",
]
