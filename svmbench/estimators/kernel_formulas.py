"""From a kernel's name, or a formula such as "rbf(gamma=2) + 0.5 * linear", to the kernel."""

import ast
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, validate_parameter_constraints

from svmbench.errors import InputError
from svmbench.estimators.parameters import POSITIVE
from svmbench.linalg import kernels

DEGREE = Interval(Integral, 0, 20, closed="both")
FINITE = Interval(Real, None, None, closed="neither")
SETTINGS = {
    "gamma": [POSITIVE],
    "degree": [DEGREE],
    "coef0": [FINITE],
}  # what a name's brackets may hold

NAMED: dict[str, Callable[..., kernels.Kernel]] = {
    "linear": lambda gamma, degree, coef0: kernels.Series((0.0, 1.0)),
    "poly": lambda gamma, degree, coef0: kernels.Series(
        tuple(math.comb(degree, k) * gamma**k * coef0 ** (degree - k) for k in range(degree + 1))
    ),
    "rbf": lambda gamma, degree, coef0: kernels.Gaussian(gamma),
    "laplacian": lambda gamma, degree, coef0: kernels.Laplacian(gamma),
    "sigmoid": lambda gamma, degree, coef0: kernels.Sigmoid(gamma, coef0),
}


def parse_kernel(formula: str, **settings: Any) -> kernels.Kernel:
    """`settings` are the gamma, degree and coef0 of each name that gives none of its own."""
    try:
        return _parse(ast.parse(formula.strip(), mode="eval").body, settings)
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"kernel {formula!r} is not one of precomputed, {', '.join(NAMED)}, "
            "nor sums and products of them such as 'rbf(gamma=2) + 0.5 * linear'"
        ) from None


def _parse(node: ast.expr, settings: dict[str, Any]) -> kernels.Kernel:
    match node:
        case ast.Name(name):
            return NAMED[name](**settings)
        case ast.Call(ast.Name() as name, [], keywords):
            own = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
            validate_parameter_constraints(SETTINGS, own, name.id)
            return _parse(name, settings | own)
        case ast.Constant(int() | float() as weight):
            return kernels.Series((float(weight),))
        case ast.BinOp(left, ast.Add() | ast.Mult() as operator, right):
            multiply = isinstance(operator, ast.Mult)
            return kernels.Combination(_parse(left, settings), _parse(right, settings), multiply)
    raise ValueError(node)
