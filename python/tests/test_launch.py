import array
import os
import signal
import threading
import time

import numpy as np
import pytest

import lanesmith

ONE = np.int32(1)


def test_arrays_are_used_in_place(module):
    x, y = np.arange(256, dtype=np.int32).reshape(4, 64), np.zeros(300, np.int32)
    report = module["add"]((4,), (64,), (x, y[8:264], np.int32(-5)))
    assert y.tolist() == [0] * 8 + list(range(-5, 251)) + [0] * 36
    assert report.kernel_seconds > 0


@pytest.mark.parametrize("engine", ["auto", "interpreter", "compiled"])
def test_one_array_may_be_two_arguments(module, engine):
    x = np.arange(4096, dtype=np.int32)
    module["add"](64, 64, (x, x, ONE), engine=engine, threads=2)
    assert (x == np.arange(1, 4097)).all()


def test_other_buffers_and_structures_serve(module):
    y = array.array("i", [0, 0])
    module["add"](1, 2, (bytes([1, 0, 0, 0, 2, 0, 0, 0]), y, np.array([(1, 1)], "u2,u2")))
    assert y.tolist() == [0x10002, 0x10003]


def test_a_read_only_array_may_be_read_but_not_written(module):
    frozen = np.ones(4, np.int32)
    frozen.flags.writeable = False
    module["add"](1, 4, (frozen, np.zeros(4, np.int32), ONE))
    with pytest.raises(lanesmith.Fault, match="read-only") as caught:
        module["add"](1, 4, (frozen, frozen, ONE))
    assert caught.value.kind == "read_only"
    assert frozen.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (np.zeros(8, np.int32)[::2], "strided"),
        (np.zeros(4, np.int32)[::-1], "strided"),
        (np.broadcast_to(ONE, 4), "strided"),
        (np.zeros((2, 2), np.int32, order="F"), "Fortran"),
        (np.zeros(4, ">i4"), "big-endian"),
        (np.zeros(17, np.uint8)[1:].view(np.int32), "not aligned"),
        (np.zeros(4, object), "Python objects"),
        ([0, 0, 0, 0], "is a list"),
        (ONE, "is a value"),
        (lanesmith.Local(16), "is local memory"),
    ],
)
def test_an_unusable_array_is_refused_with_the_signature(module, bad, why):
    with pytest.raises(lanesmith.LaunchError, match=rf"(?s)argument 2 .*{why}.*add\(from: array"):
        module["add"](1, 4, (np.zeros(4, np.int32), bad, ONE))


def test_a_plain_number_is_not_guessed(module):
    with pytest.raises(lanesmith.LaunchError, match=r"numpy.int32\(1\)"):
        module["add"](1, 1, (None, None, 1))


@pytest.mark.parametrize("grid", [0, -1, 1.5, (), (1, 1, 1, 1), 1 << 32, (1 << 31, 1 << 31)])
def test_a_bad_grid_is_refused(module, grid):
    with pytest.raises(lanesmith.LaunchError, match="grid"):
        module["endless"](grid, 1, (None,))


@pytest.mark.parametrize(("option", "value"), [("threads", 0), ("shared_mem", -1), ("stack", 1.5)])
def test_a_bad_option_is_named(module, option, value):
    with pytest.raises(lanesmith.LaunchError, match=option):
        module["endless"](1, 1, (None,), **{option: value})


def test_a_fault_has_fields(module):
    with pytest.raises(lanesmith.Fault) as caught:
        module["add"](2, 4, (np.zeros(6, np.int32), np.zeros(8, np.int32), ONE))
    fault = caught.value
    assert (fault.kind, fault.line, fault.group, fault.lane) == ("out_of_bounds", 12, (1, 0, 0), 2)
    assert fault.instruction.startswith("ld.global")


def test_a_timeout_is_a_fault(module):
    with pytest.raises(lanesmith.Fault) as caught:
        module["endless"](1, 1, (None,), timeout=0.05)
    assert (caught.value.kind, caught.value.line) == ("timeout", 23)


def test_other_threads_run_and_ctrl_c_stops_the_kernel(module):
    # The signal comes from a Python thread, and only once it has seen the kernel at work.
    x = np.zeros(1, np.int32)
    spin = lanesmith.load(
        """.version 0.1; .target 100;
        .kernel @spin(.param[8] .addrspace(global) %x) {
            .reg .64b %p; .reg .32b %old;
            ld.param.64b %p, [%x];
        again:
            iatom.global.inc.32b %old, [%p];
            goto again;
        }"""
    )["spin"]

    def interrupt():
        while not x[0]:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        spin(1, 1, (x,), timeout=60)
    assert "was interrupted" in caught.value.__notes__[0]
