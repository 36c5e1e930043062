from pathlib import Path

import pytest

import lanesmith

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def repository():
    return REPOSITORY


@pytest.fixture
def source():
    """The kernels `add(from, to, k)` and `endless(unused)`."""
    return (REPOSITORY / "crates/lanesmith/tests/it/kernels/kernels.pisa").read_text()


@pytest.fixture
def module(source):
    return lanesmith.load(source)
