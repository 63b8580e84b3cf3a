import shutil

import pytest

from svmbench.config.library import shipped
from svmbench.config.load import load_experiment


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_config_needs_no_file_of_the_checkout(name, tmp_path):
    copy = shutil.copy(shipped()[name], tmp_path / "copy.yaml")
    assert load_experiment(copy).rows
