"""A method's parameters: which there are, and what the config's values for them mean."""

import inspect
import json
import re
from dataclasses import replace
from typing import Any

from svmbench.config.classes import Importable
from svmbench.config.document import Node, unknown
from svmbench.config.numbers import expand, number
from svmbench.config.schema import Row, Treatment
from svmbench.data.dataset import TaskName

SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
KINDS = {"classification": "classifier", "regression": "regressor"}
# Of our methods: the parameters that only one task has.
OWN_TASK = dict.fromkeys(("class_weight", "multiclass", "probability"), "classification") | {
    "epsilon": "regression"
}
TIE = re.compile(r"=\s*(\S.*)")
# The keys of a method's entry that are not parameters. The `ENTRY_KEYS` cannot differ by data set.
ENTRY_KEYS = ["method", "class", "label", "datasets", "per_dataset"]
KEYS = [*ENTRY_KEYS, *Treatment.model_fields, "params"]


def with_parameters(row: Row, task: TaskName, written: dict[str, Node], entry: Node) -> Row:
    """The row with the values that the config has written, each of them checked by the estimator.

    It comes with its method's default grid, which it keeps if nothing but ties is written.
    """
    estimator = row.estimator
    signature = inspect.signature(estimator.load()).parameters
    leaders = _leaders(written)
    implied = dict(row.implied)
    for name, parameter in signature.items():  # a class cannot be built without its required parameters
        variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if parameter.default is parameter.empty and not variadic:
            if (giver := leaders.get(name, name)) not in written:
                raise entry.refusal(f"{estimator.name} needs a value for `{name}`")
            implied[name] = listed_values(giver, written[giver], None)[0]

    built = _built(estimator, implied, entry)
    its_task = f"{row.dataset} is a {task}"
    if (kind := built.__sklearn_tags__().estimator_type or "classifier") != KINDS[task]:
        raise entry.refusal(f"{estimator.name} is a {kind}, not a {KINDS[task]}, and {its_task}")

    defaults = built.get_params()
    values = {}
    for name, node in written.items():
        if name not in defaults and name not in signature:
            if OWN_TASK.get(name, task) != task:
                raise node.refusal(f"`{name}` is for {OWN_TASK[name]}, and {its_task}")
            raise node.refusal(unknown("parameter", name, [*defaults, *KEYS]))
        if not (tie := TIE.fullmatch(node.text or "")):
            values[name] = listed_values(name, node, defaults.get(name))
        elif tie[1] not in defaults and tie[1] not in signature:
            raise node.refusal(f"`{name}: {node.text}`: {unknown('parameter', tie[1], defaults)}")
    values = values or dict(row.grid)
    for name, leader in leaders.items():
        values[name] = values.get(leader) or [(defaults | implied).get(leader)]

    for name, node in written.items():
        for value in values[name]:
            _check(_built(estimator, implied | {name: value}, node), name, value, node)
    fixed = {name: options[0] for name, options in values.items() if len(options) == 1}
    tied = {name: leader for name, leader in leaders.items() if name not in fixed}
    grid = {name: options for name, options in values.items() if name not in fixed and name not in tied}
    return replace(row, implied=implied, fixed=fixed, grid=grid, tied=tied)


def _leaders(written: dict[str, Node]) -> dict[str, str]:
    """For each parameter written as `=other`, the one at the end of its chain of ties."""
    ties = {name: tie[1] for name, node in written.items() if (tie := TIE.fullmatch(node.text or ""))}
    leaders = {}
    for name in ties:
        chain = [name]
        while chain[-1] in ties:
            chain.append(ties[chain[-1]])
            if chain[-1] in chain[:-1]:
                raise written[name].refusal(
                    f"the ties go in a circle: {' = '.join(chain)}. Give one of them values of its own"
                )
        leaders[name] = chain[-1]
    return leaders


def _built(estimator: Importable, params: dict[str, Any], node: Node) -> Any:
    try:
        built = estimator.build(params)
    except Exception as error:
        raise node.refusal(f"{estimator.name} cannot be built: {type(error).__name__}: {error}") from None
    needed = ("fit", "predict", "get_params", "set_params", "__sklearn_tags__")
    if not all(hasattr(built, name) for name in needed):
        raise node.refusal(
            f"{estimator.name} is not a scikit-learn classifier or regressor. Derive it from "
            "ClassifierMixin or RegressorMixin and BaseEstimator, and give it `fit` and `predict`"
        )
    return built


def listed_values(name: str, node: Node, default: Any) -> list[Any]:
    """A list's items are searched, so a value that is itself a list is written inside another."""
    values = []
    for item in node.items():
        if TIE.fullmatch(item.text or ""):
            raise item.refusal(f"`{name}`: {item.text} ties one parameter to another, and must stand alone")
        try:
            values += (item.text and expand(item.text)) or [_like(default, item.plain())]
        except ValueError as error:
            raise item.refusal(f"`{name}`: {error}") from None
    if not values:
        raise node.refusal(f"`{name}` lists no values")
    return list({json.dumps(value): value for value in values}.values())


def _like(default: Any, value: Any) -> Any:
    """`no` is false for a switch and text anywhere else, and quotes do not turn a number into text."""
    if isinstance(value, str) and isinstance(default, bool):
        return SWITCHES.get(value.lower(), value)
    if isinstance(value, str) and isinstance(default, int | float) and number(value) is not None:
        return number(value)
    return value


def _check(estimator: Any, name: str, value: Any, node: Node) -> None:
    """Apply scikit-learn's constraints, if there are any, and add advice where the value is text."""
    path, _, own_name = name.rpartition("__")
    owner = estimator.get_params()[path] if path else estimator
    if not hasattr(owner, "_parameter_constraints"):
        return
    try:
        owner._validate_params()
    except ValueError as error:
        constraints = owner._parameter_constraints.get(own_name, ())
        options = sorted(str(option) for rule in constraints for option in getattr(rule, "options", ()))
        if options and isinstance(value, str):
            raise node.refusal(f"{error} {unknown(name, value, options).partition('. ')[2]}") from None
        advice = " Write values as 0.5, 1e-3, 2^-5, [1, 32] or 2^0..2^10." if isinstance(value, str) else ""
        if isinstance(value, str) and value in estimator.get_params():
            advice = f" To tie the two, write `{name}: ={value}`."
        raise node.refusal(f"{error}{advice}") from None
