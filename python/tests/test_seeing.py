import pickle

import numpy as np
import pytest

import lanesmith

TYPES = """.target sm_90
.kernel types
    MOV R6, 0x40803a00 ;
    HADD2 R7, R6, R6 ;
    S2R R0, SR_TID.X ;
    ISETP.LT.AND P0, PT, R0, 0x2, PT ;
    @P0 I2F.F64 R2, R0 ;
    UMOV UR4, 0x7 ;
    MUFU.RCP R1, R6 ;
    EXIT ;
"""


def test_values_are_arrays_in_the_type_that_was_used():
    report = lanesmith.load(TYPES)["types"](1, 3, trace=True)
    writes = {name: write for step in report.trace.steps for name, write in step.writes.items()}
    assert (writes["R7"].values.dtype, writes["R7"].values.tolist()) == (np.float16, [[1.5, 4.5]] * 3)
    assert writes["R7"].bits == (0x44803E00,) * 3
    assert writes["P0"].values.tolist() == [True, True, False]
    assert (writes["R2.64"].lanes, writes["R2.64"].values.tolist()) == ((0, 1), [0.0, 1.0])
    assert (writes["UR4"].lanes, writes["UR4"].values.tolist()) == (None, [7])
    assert [step.mask for step in report.trace.steps[3:5]] == [0b111, 0b011]
    assert "R7 = 0x44803e00  f16x2(1.5, 4.5)" in str(report.trace)
    assert report.stats is None


def test_a_filter_chooses_steps_and_lanes(module):
    source, target = np.arange(128, dtype=np.int32), np.zeros(128, np.int32)
    chosen = lanesmith.TraceFilter(groups=[1], waves=[1], lanes=range(2, 4), lines=[16])
    (step,) = module["add"](2, 64, (source, target, np.int32(5)), trace=chosen).trace.steps
    assert (step.group, step.wave, step.line) == ((1, 0, 0), 1, 16)
    assert [(it.kind, it.lane, it.memory, it.offset, it.size, it.bits) for it in step.accesses] == [
        ("store", 2, "to", 98 * 4, 4, 103),
        ("store", 3, "to", 99 * 4, 4, 104),
    ]

    trace = module["add"](2, 64, (source, target, np.int32(5)), trace=lanesmith.TraceFilter(limit=10)).trace
    assert (len(trace.steps), trace.omitted) == (10, 4 * 9 - 10)
    with pytest.raises(ValueError, match="lanes"):
        module["add"](2, 64, (source, target, np.int32(5)), trace=lanesmith.TraceFilter(lanes=[]))


def test_a_fault_keeps_what_led_up_to_it(module):
    short = np.zeros(2, np.int32)
    with pytest.raises(lanesmith.Fault) as caught:
        module["add"](1, 3, (short, short, np.int32(5)), trace=True, stats=True)
    fault = pickle.loads(pickle.dumps(caught.value))
    assert [(step.line, step.fault) for step in fault.trace.steps[-2:]] == [(11, False), (12, True)]
    assert fault.stats.total.executions == 3


def test_statistics_are_data():
    stats = lanesmith.load(TYPES)["types"](3, 32, stats=True).stats
    assert (stats.groups, stats.waves, stats.total.executions, stats.approximate) == (3, 3, 24, ("MUFU.RCP",))
    assert stats.mix["I2F.F64"].active_lanes == 3 * 2
    assert [line.line for line in stats.lines if line.approximate] == [9]
    assert str(stats).startswith("instructions    24 in 3 waves")
