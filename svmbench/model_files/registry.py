"""What a model file may hold, and under which names.

The classes are listed in registry.toml. A class is imported only when a file names it.
"""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

FORMAT = "svmbench model"
FORMAT_VERSION = 2

# What an estimator keeps from `fit`. Its parameters are stored under their own, public names.
FITTED = (
    *("classes_", "model_", "sigmoids_", "coupled_", "n_features_in_", "feature_names_in_"),
    *("gap_", "converged_", "n_iter_", "solver_", "conversion_seconds_", "centre_", "n_support_", "unit_"),
)


@dataclass(frozen=True)
class Kind:
    home: str  # the class, as module:name below svmbench
    fields: str | None = None  # a record's stored fields, in its own order; None for an estimator
    format_1: dict[str, Any] = field(default_factory=dict)  # parameters that a file of format 1 implies

    def load_class(self) -> type:
        return resolve_name(f"svmbench.{self.home}")


_ENTRIES = tomllib.loads(Path(__file__).with_name("registry.toml").read_text("utf-8"))
KINDS = {name: Kind(**entry) for name, entry in _ENTRIES.items()}
NAMES = {f"svmbench.{kind.home}": name for name, kind in KINDS.items()}
