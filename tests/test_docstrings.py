"""Every public name has a numpydoc docstring that matches its signature, and examples that run."""

import doctest
import inspect
import re

import numpy as np
import pytest

import svmbench

CLASSES = [name for name in svmbench.__all__ if name[0].isupper()]


def entries(thing, heading):
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(thing), re.M | re.S)[1]
    return dict(re.findall(r"^(\w+) : (.*)\n    \S", section, re.M))


@pytest.mark.parametrize("name", svmbench.__all__)
def test_the_parameters_are_the_signature(name):
    thing = getattr(svmbench, name)
    documented, parameters = entries(thing, "Parameters"), inspect.signature(thing).parameters
    assert sorted(documented) == sorted(parameters)
    for key, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            stated = eval(documented[key].partition("default=")[2], {"np": np})
            assert stated is parameter.default or stated == parameter.default, key


@pytest.mark.parametrize("name", CLASSES)
def test_the_example_runs_and_its_model_has_the_listed_attributes(name):
    kind = getattr(svmbench, name)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(kind), {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example, clear_globs=False)
    assert attempted and not failed
    (fitted,) = (value for value in example.globs.values() if isinstance(value, kind))
    listed = entries(kind, "Attributes")
    assert {key for key in vars(fitted) if key.endswith("_")} <= set(listed)
    optional = {"feature_names_in_", "sigmoids_", "coupled_"}
    assert all(hasattr(kind, key) or hasattr(fitted, key) for key in set(listed) - optional)
