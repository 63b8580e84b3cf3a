import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from svmbench.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run the command line in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def churn():
    """Customers leave when charge and months are both high or both low."""

    def table(rows, seed=0):
        random = np.random.default_rng(seed)
        a, b = random.choice([-1, 1], (2, rows)) * random.uniform(0.4, 1, (2, rows))
        return pd.DataFrame(
            {
                "id": np.arange(rows),
                "charge": (5000 + 1000 * a).round(2),
                "months": (2 + b).round(3),
                "plan": random.choice(["basic", "pro"], rows),
                "churned": np.where(a * b > 0, "=left", "stayed"),
            }
        )

    return table
