from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula


@pytest.fixture
def d():
    """A simulated table with every kind of predictor and response."""
    rng, n = np.random.default_rng(5), 90
    table = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    eta = 0.8 * table.a + 0.3 * table.b
    return table.assign(
        f=rng.choice(["low", "mid", "high"], n),
        g=rng.choice(["wet", "dry"], n),
        block=np.arange(n) % 9,
        hours=(hours := rng.uniform(1, 5, n)),
        y=10 + eta + rng.normal(size=n) + rng.normal(size=9)[np.arange(n) % 9],
        alive=rng.binomial(1, 1 / (1 + np.exp(-eta))),
        count=rng.poisson(hours * np.exp(eta / 2)),
    )


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    return request.param


@pytest.fixture
def r_data():
    """Reads one of the public data sets that R's packages ship."""
    return lambda name: pd.read_csv(Path(__file__).parents[1] / "reference/data" / f"{name}.csv")
