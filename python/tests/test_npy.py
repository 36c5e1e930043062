"""The command's .npy reader and writer, against NumPy's."""

import subprocess
import sys

import numpy as np
import pytest

COUNTING = np.arange(24).reshape(2, 3, 4)
RECORD = np.dtype([("größe", ">f8"), ("flag", "?"), ("xy", "<i2", (2,))], align=True)
ARRAYS = {
    "fortran": np.asfortranarray(COUNTING, "f4"),
    "big-endian": COUNTING.astype(">f2"),
    "fortran big-endian complex": np.asfortranarray(COUNTING * (1 + 2j), ">c16"),
    "long fortran": np.arange(1_200_000, dtype="i4").reshape(3, -1).T,
    "no axes": np.array(2.5),
    "empty": np.zeros((0, 3), "u1", order="F"),
    "bool": COUNTING % 3 == 0,
    "records": np.array([(1.5, True, (1, 2)), (-2, False, (3, 4))], RECORD),
}


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_arrays_come_back_little_endian_and_in_c_order(version, tmp_path):
    (tmp_path / "nothing.sass").write_text(".target sm_90\n.kernel nothing\nEXIT ;")
    for name, array in ARRAYS.items():
        with open(tmp_path / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
    flags = [f"--arg=inout:{name}.npy:{name}.npy" for name in ARRAYS]
    subprocess.run([sys.executable, "-m", "lanesmith", "run", "nothing.sass", *flags], cwd=tmp_path, check=True)
    for name, array in ARRAYS.items():
        saved = np.load(tmp_path / f"{name}.npy")
        assert saved.flags.c_contiguous and saved.dtype == array.dtype.newbyteorder("<"), name
        assert np.array_equal(saved, array), name
