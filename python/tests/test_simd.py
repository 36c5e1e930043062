import numpy as np
import pytest

from lanesmith import simd


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"])
def test_integers_agree_with_numpy(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    a, b, c = np.random.default_rng(1).integers(least, most, (3, 7, 33), dtype, endpoint=True)
    expected = {
        simd.add_min: np.minimum(a + b, c),
        simd.add_max: np.maximum(a + b, c),
        simd.min3: np.min([a, b, c], axis=0),
        simd.max3: np.max([a, b, c], axis=0),
    }
    if least < 0:
        expected |= {
            simd.add_min_relu: expected[simd.add_min].clip(0),
            simd.add_max_relu: expected[simd.add_max].clip(0),
        }
        assert np.array_equal(simd.min_relu(a, b), np.minimum(a, b).clip(0))
        assert np.array_equal(simd.max_relu(a, b), np.maximum(a, b).clip(0))
    for function, result in expected.items():
        np.testing.assert_array_equal(function(a, b, c), result, strict=True)
    assert simd.add_sat(a, b).tolist() == (a.astype(object) + b.astype(object)).clip(least, most).tolist()
    assert simd.sub_sat(a, b).tolist() == (a.astype(object) - b.astype(object)).clip(least, most).tolist()


def test_operands_broadcast_whatever_their_layout():
    assert simd.add_max(np.arange(6, dtype=">i2")[::2], -3, np.int16(0)).tolist() == [0, 0, 1]
    assert simd.min3(np.int64([]), 1, 2).tolist() == []


@pytest.mark.parametrize("types", [("i1", "i1"), ("i1", "u1"), ("u1", "i1"), ("u1", "u1")])
def test_dot_products_follow_each_operands_sign(types):
    a, b = (np.random.default_rng(seed).integers(0, 256, (50, 4), "u1").view(kind) for seed, kind in enumerate(types))
    assert simd.dp4a(a, b, 7).tolist() == ((a.astype(int) * b).sum(axis=1) + 7).tolist()


def test_a_dot_product_wraps_or_saturates():
    ones = np.ones(4, np.uint8)
    assert [simd.dp4a(ones, ones, 0xFFFFFFFF, sat=sat) for sat in (False, True)] == [3, 0xFFFFFFFF]


def test_halves_round_once():
    a, b, c = np.uint16([0xD17E, 0xE200, 0x0894]).view(np.float16)
    assert simd.hfma2(a, b, c).view(np.uint16) == 0x781F
    assert simd.hadd2(np.float16([-1, 0.25, 3]), 0.5, sat=True).tolist() == [0, 0.75, 1]
    assert simd.hmul2(np.float16([np.inf]), 0, fmz=True).tolist() == [0]


@pytest.mark.parametrize(
    "operands", [(np.int8([1]), np.int16([1])), (np.uint8([1]), 1), (np.float32([1]), 1), (1, 2), (np.int8([1]), 0.5)]
)
def test_nothing_is_promoted(operands):
    with pytest.raises(TypeError):
        simd.min_relu(*operands)
