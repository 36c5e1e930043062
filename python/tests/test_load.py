import pickle
import subprocess
import sys

import numpy as np
import pytest

import lanesmith


def test_a_module_comes_from_a_path_text_or_bytes(source, tmp_path):
    path = tmp_path / "no-extension"
    path.write_text(source)
    for given in (path, str(path), source, source.encode("utf-16")):
        module = lanesmith.load(given)
        assert (module.target, list(module)) == ("pisa", ["add", "endless"])


def test_a_kernel_describes_itself(module):
    assert module["add"].params[2] == lanesmith.Param("k", None, None, "value", 4)
    assert (module["add"].lanes, module["add"].required_block) == (32, None)
    assert "absent" not in module


def test_errors_have_places(source, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        lanesmith.load(tmp_path / "absent")
    with pytest.raises(lanesmith.InputError) as caught:
        lanesmith.load(source.replace("iadd", "iadx"))
    assert [message.line for message in caught.value.messages] == [14]


def test_a_pickle_needs_none_of_its_files(source, tmp_path):
    files = {
        "main.pisa": source.replace("iadd.32b %x, %x, %y;", '.include "step.inc"'),
        "step.inc": "iadd.32b %x, %y, K;",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    pickled = pickle.dumps(lanesmith.load(tmp_path / "main.pisa", defines={"K": 40})["add"])
    for name in files:
        (tmp_path / name).unlink()
    x = np.zeros(1, np.int32)
    pickle.loads(pickled)(1, 1, (x, x, np.int32(2)))
    assert x[0] == 42


def test_a_fault_pickles_with_its_fields(module):
    with pytest.raises(lanesmith.Fault) as caught:
        module["add"](1, 1, (None, None, np.int32(0)))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.line, copy.messages) == (str(caught.value), 12, caught.value.messages)


def test_the_command_runs_without_numpy(source):
    command = [sys.executable, "-X", "importtime", "-m", "lanesmith", "info", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("target pisa")
    assert "lanesmith._native" in done.stderr and "numpy" not in done.stderr
