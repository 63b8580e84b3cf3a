"""A method's parameters: which there are, and what the config's values for them mean."""

import inspect
import json
from typing import Any

from svmbench.config.classes import Importable
from svmbench.config.document import Node, unknown
from svmbench.config.numbers import expand, number

SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


def read_parameters(
    estimator: Importable, implied: dict[str, Any], written: dict[str, Node], entry: Node, others: list[str]
) -> dict[str, list[Any]]:
    """Each written parameter's values, checked by the estimator. `others` are the entry's own keys."""
    signature = inspect.signature(estimator.load()).parameters
    required = [
        name
        for name, parameter in signature.items()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    ]
    for name in required:
        if name not in written:
            raise entry.refusal(f"{estimator.name} needs a value for `{name}`")
    base = implied | {name: _values(name, written[name], None)[0] for name in required}
    defaults = _classifier(estimator, base, entry).get_params()
    values = {}
    for name, node in written.items():
        if name not in defaults and name not in signature:
            raise node.refusal(unknown("parameter", name, [*defaults, *others]))
        values[name] = _values(name, node, defaults.get(name))
        for value in values[name]:
            _check(_classifier(estimator, base | {name: value}, node), name, value, node)
    return values


def _classifier(estimator: Importable, params: dict[str, Any], node: Node) -> Any:
    try:
        built = estimator.build(params)
    except Exception as error:
        raise node.refusal(f"{estimator.name} cannot be built: {type(error).__name__}: {error}") from None
    needed = ("fit", "predict", "get_params", "set_params", "__sklearn_tags__")
    if not all(hasattr(built, name) for name in needed):
        raise node.refusal(
            f"{estimator.name} is not a scikit-learn classifier. "
            "Derive it from ClassifierMixin and BaseEstimator, and give it `fit` and `predict`"
        )
    if (kind := built.__sklearn_tags__().estimator_type) not in (None, "classifier"):
        raise node.refusal(f"{estimator.name} is a {kind}, not a classifier")
    return built


def _values(name: str, node: Node, default: Any) -> list[Any]:
    """A list's items are searched, so a value that is itself a list is written inside another."""
    values = []
    for item in node.items():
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
        raise node.refusal(f"{error}{advice}") from None
