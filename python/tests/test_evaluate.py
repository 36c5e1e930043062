import numpy as np
import pytest

import lanesmith

ADD_HALVES = [
    ("sm_90", "HADD2 R0, R1, R2", "R0", "R1", "R2"),
    ("gfx906", "v_pk_add_f16 v0, v1, v2", "v0", "v1", "v2"),
    ("pisa", ".reg .v2.16b %d, %a, %b; fadd.hfx2 %d, %a, %b;", "%d", "%a", "%b"),
]


@pytest.mark.parametrize(("target", "code", "d", "a", "b"), ADD_HALVES)
def test_every_vendor_adds_halves_as_numpy_does(target, code, d, a, b):
    x, y = np.random.default_rng(1).uniform(-100, 100, (2, 1001, 2)).astype(np.float16)
    result = lanesmith.evaluate(target, code, {a: lanesmith.pack(x), b: lanesmith.pack(y)}, {d: (np.float16, 2)})
    assert result[d].tobytes() == (x + y).tobytes()
    assert result[d].shape == (1001, 2)


def test_inputs_broadcast_and_written_registers_are_the_default():
    a, b = np.arange(3)[:, None], np.int8([-1, 2])
    result = lanesmith.evaluate("gfx906", "v_add_u32 v0, v1, v2\nv_add_u32 v0, s0, v0", {"v1": a, "v2": b, "s0": 10})
    assert list(result) == ["v0"]
    assert result["v0"].dtype == np.uint32
    assert result["v0"].tolist() == (a + b + 10).tolist()


def test_scalar_registers_take_a_value_for_each_element():
    result = lanesmith.evaluate("gfx906", "s_add_u32 s0, s1, 1", {"s1": [1, 0xFFFFFFFF, 5]}, {"s0": None, "scc": bool})
    assert (result["s0"].tolist(), result["scc"].tolist()) == ([2, 0, 6], [False, True, False])


def test_long_and_empty_arrays():
    for count in (0, (1 << 18) + 5):
        x = np.arange(count, dtype=np.uint32)
        assert np.array_equal(lanesmith.evaluate("sm_90", "IADD3 R0, R1, 0x1, RZ", {"R1": x})["R0"], x + 1)


def test_narrow_and_wide_registers():
    result = lanesmith.evaluate("gfx906", "v_mul_f16 v0, v1, v1", {"v1": np.float16([1.5, -2])}, {"v0": np.float16})
    assert result["v0"].tolist() == [2.25, 4]
    code = ".reg .v4.32b %v; .reg .32b %w; mov.32b %w, %v.w;"
    assert lanesmith.evaluate("pisa", code, {"%v": lanesmith.pack(np.uint32([1, 2, 3, 4]))})["%w"] == 4


@pytest.mark.parametrize(
    ("inputs", "outputs", "why"),
    [
        ({"R1": 1.5}, None, "cannot hold float64"),
        ({"R1": 1 << 32}, None, "do not all fit"),
        ({"Q1": 0}, None, "no register called `Q1`"),
        ({}, {"R0": np.float64}, "cannot be read as float64"),
    ],
)
def test_values_are_never_cut_down_silently(inputs, outputs, why):
    with pytest.raises(lanesmith.InputError, match=why):
        lanesmith.evaluate("sm_90", "MOV R0, R1", inputs, outputs)
