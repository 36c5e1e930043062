import re
import subprocess
import sys


def test_the_python_blocks_are_true(repository, monkeypatch, tmp_path):
    """The blocks of a page share their names, and a new folder that has the repository's examples."""
    (tmp_path / "examples").symlink_to(repository / "examples")
    monkeypatch.chdir(tmp_path)
    tests = 0
    for page in [repository / "README.md", *sorted(repository.glob("docs/*.md"))]:
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
        names = {}
        exec(compile("\n".join(blocks), page.name, "exec"), names)  # noqa: S102
        for name in [name for name in names if name.startswith("test_")]:
            names[name]()
            tests += 1
    assert tests > 0


def test_the_dask_example_finds_only_nans(repository):
    command = [sys.executable, repository / "examples/compare_half_add.py", "--sample", "12"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout.splitlines()
    counts = {tuple(row[:2]): row[2] for row in (re.split(r"  +", line) for line in lines[3:])}
    assert lines[0].endswith("of 786,432 pairs differ")
    assert counts.pop(("infinity", "infinity")) == "1"
    # Of the 1,024 quiet NaNs, only 0x7fff comes out of both as it went in.
    assert counts["zero", "quiet NaN"] == "1,023"
    assert all("NaN" in a + b for a, b in counts)
