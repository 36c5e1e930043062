"""Everything that the package offers."""

from . import simd
from ._arguments import Local, Param
from ._assembly import assemble, disassemble
from ._errors import CheckError, Error, Fault, InputError, LanesmithWarning, LaunchError, Message
from ._evaluate import evaluate, pack
from ._findings import Finding, Side
from ._module import Kernel, Module, Report, load
from ._stats import Counts, Line, Stats
from ._trace import Access, Step, Trace, TraceFilter, Write

__all__ = [
    "Access",
    "CheckError",
    "Counts",
    "Error",
    "Fault",
    "Finding",
    "InputError",
    "Kernel",
    "LanesmithWarning",
    "LaunchError",
    "Line",
    "Local",
    "Message",
    "Module",
    "Param",
    "Report",
    "Side",
    "Stats",
    "Step",
    "Trace",
    "TraceFilter",
    "Write",
    "assemble",
    "disassemble",
    "evaluate",
    "load",
    "pack",
    "simd",
]
