import pytest

from svmbench.config.library import copy_shipped, shipped
from svmbench.config.load import load_experiment


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_config_needs_no_file_of_the_checkout(name, tmp_path):
    copy, *_ = copy_shipped(shipped()[name], tmp_path / "copy.yaml")
    assert load_experiment(copy).rows
