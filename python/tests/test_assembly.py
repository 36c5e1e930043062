from pathlib import Path

import numpy as np
import pytest

import lanesmith

SAXPY = Path(__file__).parents[2] / "examples/saxpy.s"


def test_an_edited_listing_runs():
    source = lanesmith.disassemble(lanesmith.assemble(SAXPY), exact=True)
    edited = lanesmith.assemble(source.replace("global_store_dword", "v_add_f32 v3, 100.0, v3\nglobal_store_dword"))
    x, y = np.float32([1, 2]), np.float32([10, 20])
    lanesmith.load(edited)["saxpy"]((1,), (2,), (x, y, np.float32(2), np.uint32(2)))
    assert y.tolist() == [112, 124]


def test_a_path_is_listed_with_its_settings(tmp_path):
    path = tmp_path / "saxpy.hsaco"
    path.write_bytes(lanesmith.assemble(SAXPY))
    assert ".use_dispatch_ptr" in lanesmith.disassemble(path)
    assert lanesmith.disassemble(str(path)) == lanesmith.disassemble(path.read_bytes())


def test_raw_code_must_be_declared():
    code = lanesmith.assemble(".wave32; v_cmp_eq_u32 vcc_lo, 0, v0", target="gfx1010", format="rawcode")
    assert "vcc_lo" in lanesmith.disassemble(code, target="gfx1010", raw=True, wave32=True)
    with pytest.raises(lanesmith.InputError, match="any known format"):
        lanesmith.disassemble(code)
