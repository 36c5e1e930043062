"""Exceptions and warnings. All of them pickle with their fields."""

import json
from dataclasses import dataclass

from ._findings import Finding, findings_from_json
from ._place import Place, with_tuples
from ._stats import Stats, stats_from_json
from ._trace import Trace, trace_from_json


@dataclass(frozen=True)
class Message:
    """One error, with its place in a source file if it has one."""

    text: str
    file: str | None
    line: int | None
    column: int | None


class Error(Exception):
    """The base of lanesmith's exceptions."""

    messages: tuple[Message, ...] = ()
    """Everything that was found wrong, in order."""
    findings: tuple[Finding, ...] = ()
    """What a launch's checks found, up to its end or its fault."""
    trace: Trace | None = None
    """The launch's trace so far, if one was asked for."""
    stats: Stats | None = None
    """The launch's statistics so far, if they were asked for."""


class InputError(Error, ValueError):
    """The code, or a name or option given with it, is not valid."""


class LaunchError(Error, ValueError, TypeError):
    """The arguments or the sizes of a launch do not suit the kernel. No array has changed."""


class Fault(Error, Place):
    """Running code did not finish. The arrays hold whatever it had written."""

    kind: str
    """``out_of_bounds``, ``misaligned``, ``read_only``, ``instruction``, ``barrier`` or ``timeout``."""
    message: str

    # Unlike other places it is not frozen, since pickle sets its fields.
    __setattr__ = Error.__setattr__
    __delattr__ = Error.__delattr__


class CheckError(Error):
    """The kernel ran to its end, and a check found something wrong. The arrays hold its results."""


class LanesmithWarning(UserWarning):
    """Code or an argument was accepted, but looks wrong."""


def from_json(text: str, record: str) -> Error:
    """Make the exception for an error of the native module."""
    fields = json.loads(record)
    error = {"check": CheckError, "fault": Fault, "launch": LaunchError}.get(fields["kind"], InputError)(text)
    error.messages = tuple(Message(**message) for message in fields["messages"])
    error.findings = findings_from_json(fields["findings"])
    error.trace, error.stats = trace_from_json(fields.get("trace")), stats_from_json(fields.get("stats"))
    vars(error).update(with_tuples(fields["fault"] or {}))
    return error
