"""An estimator declares each parameter once: as a field, with its constraint and its numpydoc entry."""

import inspect
import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, dataclass_transform

from sklearn.utils._param_validation import Interval

POSITIVE = Interval(Real, 0, None, closed="neither")
COUNT = Interval(Integral, 1, None, closed="left")

HEADING = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\w+) : .*(?:\n+    .*)*", re.MULTILINE)


@dataclass_transform(eq_default=False, kw_only_default=True)
def parameters(cls: Any) -> Any:
    """Write `__init__` from the fields, and add the parents' constraints and docstring entries to its own."""
    ancestors = [vars(ancestor) for ancestor in cls.__mro__]
    cls._parameter_constraints = {
        name: allowed
        for own in reversed(ancestors)
        for name, allowed in own.get("_parameter_constraints", {}).items()
    }
    documented = [_sections(own.get("__doc__")) for own in ancestors]
    cls = dataclass(eq=False, repr=False, kw_only=True)(cls)
    sections = documented[0]
    for heading in ("Parameters", "Attributes"):
        entries: dict[str, str] = {}
        for entry in (entry for each in documented for entry in ENTRY.finditer(each.get(heading, ""))):
            if heading == "Attributes" or entry[1] in inspect.signature(cls).parameters:
                entries.setdefault(entry[1], entry[0])
        sections[heading] = "\n\n".join(entries.values())
    headings = [heading for heading in ("Parameters", "Attributes", "Examples") if heading in sections]
    cls.__doc__ = "\n\n".join([sections[""], *(f"{h}\n{'-' * len(h)}\n{sections[h]}" for h in headings)])
    return cls


def _sections(docstring: str | None) -> dict[str, str]:
    """The text under each heading, and the opening text under ""."""
    parts = ["", *HEADING.split(inspect.cleandoc(docstring or ""))]
    return {heading: text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}
