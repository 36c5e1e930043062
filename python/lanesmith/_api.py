"""Everything that the package offers."""

from . import simd
from ._arguments import Local, Param
from ._assembly import assemble, disassemble
from ._errors import CheckError, Error, Fault, InputError, LanesmithWarning, LaunchError, Message
from ._evaluate import evaluate, pack
from ._findings import Finding, Side
from ._module import Kernel, Module, Report, load

__all__ = [
    "CheckError",
    "Error",
    "Fault",
    "Finding",
    "InputError",
    "Kernel",
    "LanesmithWarning",
    "LaunchError",
    "Local",
    "Message",
    "Module",
    "Param",
    "Report",
    "Side",
    "assemble",
    "disassemble",
    "evaluate",
    "load",
    "pack",
    "simd",
]
