from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def root():
    """The checkout, for its data and examples. The module under test is the installed one."""
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def cars(rng):
    """Makes float32 boxes within `spread` metres of the origin."""

    def make(count, spread=5.0):
        low = [-spread, -spread, -1.2, 3.5, 1.6, 1.4, -np.pi]
        high = [spread, spread, -0.8, 5.0, 2.0, 1.8, np.pi]
        return rng.uniform(low, high, (count, 7)).astype(np.float32)

    return make
