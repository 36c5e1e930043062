import pickle

import numpy as np
import pytest

import lanesmith

# Line 9 squares a number, and line 10 stores it where every work-item does.
SQUARE = """.version 0.1;
.target 100;
.kernel @square(.param[8] .addrspace(global) %data) {
  .reg .64b %base, %offset;
  .reg .32b %x;
  ld.param.64b %base, [%data];
  umul.full.32b %offset, %localid.x, 4;
  ld.global.32b %x, [%base + %offset];
  fmul.f %x, %x, %x;
  st.global.32b [%base + 8], %x;
}
"""


@pytest.fixture
def square():
    return lanesmith.load(SQUARE)["square"]


def test_a_finding_is_an_exception_with_fields(square):
    with pytest.raises(lanesmith.CheckError, match="race between lanes") as caught:
        square(1, 2, (np.float32([2, 3, 0]),), check="all")
    (race,) = pickle.loads(pickle.dumps(caught.value)).findings
    assert (race.kind, race.is_error, race.count) == ("race", True, 1)
    assert [(side.line, side.work_item) for side in race.sides] == [(10, (1, 0, 0)), (10, (0, 0, 0))]
    assert [side.values["value"] for side in race.sides] == ["0x41100000", "0x40800000"]


def test_a_side_is_a_frozen_record_and_a_fault_is_not():
    side = lanesmith.Side("reads it", "ld", "a.pisa", 7, None, (0, 0, 0), (1, 0, 0), 0, 1, {})
    assert (side.action, side.instruction, side.lane, side.values) == ("reads it", "ld", 1, {})
    with pytest.raises(AttributeError):
        side.line = 8
    fault = lanesmith.Fault("stopped")
    fault.line = 8
    assert (repr(fault), pickle.loads(pickle.dumps(fault)).line) == ("Fault('stopped')", 8)
    assert len({fault, lanesmith.Fault("stopped")}) == 2


def test_findings_can_be_data(square):
    data = np.float32([1e30, 1e-30, 0])
    report = square(1, 2, (data,), check=["race", "nan"], silence="race@10", allow_findings=True)
    assert [(found.kind, found.reached_output) for found in report.findings] == [
        ("infinity", True),
        ("underflow", None),
    ]


def test_a_warning_does_not_fail_the_launch(square):
    (underflow,) = square(1, 1, (np.float32([1e-30, 0, 0]),), check="all,nan").findings
    assert not underflow.is_error and "underflow to zero" in str(underflow)


def test_a_fault_has_the_findings_before_it(square):
    with pytest.raises(lanesmith.Fault) as caught:
        square(1, 1, (np.float32([1e30]),), check="nan")
    assert [found.kind for found in caught.value.findings] == ["infinity"]


@pytest.mark.parametrize("options", [{"check": "races"}, {"silence": ["here"]}])
def test_bad_options_are_refused(square, options):
    with pytest.raises(lanesmith.InputError):
        square(1, 1, (np.float32([0, 0, 0]),), **options)
