"""An estimator declares each parameter once: as a field, with its constraint and its numpydoc entry."""

import inspect
import re
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, dataclass_transform

from sklearn.utils._param_validation import Interval, StrOptions

POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="right")
GAP = Interval(Real, 0, 1, closed="neither")

HEADING = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\w+) : .*(?:\n+    .*)*", re.MULTILINE)


def parameter(default: Any, *allowed: Any) -> Any:
    """A field whose value must meet one of these constraints, which are written as in scikit-learn."""
    return field(default=default, metadata={"allowed": list(allowed)})


def choice(default: str, *others: str) -> Any:
    """A field whose value must be one of these words."""
    return parameter(default, StrOptions({default, *others}))


@dataclass_transform(eq_default=False, kw_only_default=True)
def parameters(cls: Any) -> Any:
    """Write `__init__` and the constraints from the fields, and add the parents' docstring entries."""
    cls = dataclass(eq=False, repr=False, kw_only=True)(cls)
    cls._parameter_constraints = {one.name: one.metadata["allowed"] for one in fields(cls) if one.init}
    documented = [_sections(ancestor.__doc__) for ancestor in cls.__mro__]
    sections = documented[0]
    for heading in ("Parameters", "Attributes"):
        entries: dict[str, str] = {}
        for entry in ENTRY.finditer("\n".join(each.get(heading, "") for each in documented)):
            if heading == "Attributes" or entry[1] in cls._parameter_constraints:
                entries.setdefault(entry[1], entry[0])
        sections[heading] = "\n\n".join(entries.values())
    headings = [heading for heading in ("Parameters", "Attributes", "Examples") if heading in sections]
    cls.__doc__ = "\n\n".join([sections[""], *(f"{h}\n{'-' * len(h)}\n{sections[h]}" for h in headings)])
    return cls


def _sections(docstring: str | None) -> dict[str, str]:
    """The text under each heading, and the opening text under ""."""
    parts = ["", *HEADING.split(inspect.cleandoc(docstring or ""))]
    return {heading: text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}
