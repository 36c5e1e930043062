import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_blocks_are_true(page, repository, monkeypatch):
    monkeypatch.chdir(repository)
    blocks = re.findall(r"^```python\n(.*?)^```", (repository / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    names = {}
    exec("\n".join(blocks), names)  # noqa: S102
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()


def test_the_dask_example_finds_only_nans(repository):
    command = [sys.executable, repository / "examples/compare_half_add.py", "--sample", "12"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout.splitlines()
    counts = {tuple(row[:2]): row[2] for row in (re.split(r"  +", line) for line in lines[3:])}
    assert lines[0].endswith("of 786,432 pairs differ")
    assert counts.pop(("infinity", "infinity")) == "1"
    # Of the 1,024 quiet NaNs, only 0x7fff comes out of both as it went in.
    assert counts["zero", "quiet NaN"] == "1,023"
    assert all("NaN" in a + b for a, b in counts)
