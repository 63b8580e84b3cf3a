"""A file's labels as the `y` of its task."""

from typing import Any

import numpy as np

from svmbench.data.dataset import TaskName
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.tasks import choose_task
from svmbench.data.readers.text import listing, quote


def task_of(layout: dict[str, Any]) -> TaskName:
    return layout.get("task", "classification")  # a model of format 1 has none


def target_layout(
    labels: Labels | None, options: ReadOptions, column: str = "", numeric: bool = False
) -> dict[str, Any]:
    """What a training file's labels add to its layout. `column` and `numeric` are as in `choose_task`."""
    if labels is None or options.task == "novelty":
        return {"task": "novelty", "classes": [], "notes": []}
    said: TaskName | None = options.task or ("classification" if options.positive else None)
    task, notes = (said, []) if said else choose_task(labels, column, numeric)
    hint = f". They are from column {quote(column)}; `target` names another" if column else ""
    if task == "classification":
        if column and "" in labels.spellings:
            cause = "this row has no label. If the cell holds a real value, set `missing`"
            raise labels.fault("", f"column {quote(column)}: {cause}")
        if options.positive and not options.task:
            hint = f". `positive` is for classes: leave it out for a regression{hint}"
        classes = labels.classes(options.positive, hint)
        values = labels.values(classes)
        return {"task": task, "classes": list(classes), "label_values": values, "notes": notes}
    y = labels.numbers(f". If the labels are classes, set `task` to classification{hint}")
    if y.min() == y.max():
        first = labels.spellings[0]
        cause = f"the target is constant: all its values are {quote(first)}, so there is nothing to predict"
        raise labels.fault(first, cause + hint)
    return {"task": task, "classes": [], "notes": notes}


def targets(labels: Labels | None, layout: dict[str, Any], rows: int) -> np.ndarray:
    """Positions in the layout's classes, numbers, or, for novelty, zeros."""
    if labels is None or task_of(layout) == "novelty":
        return np.zeros(rows, np.int64)
    return labels.numbers() if task_of(layout) == "regression" else labels.positions(layout["classes"])


def describe_target(layout: dict[str, Any]) -> str:
    if task_of(layout) != "classification":
        return f"task: {task_of(layout)}"
    classes = layout["classes"]
    positive = f" (positive: {listing(classes[1:])})" if len(classes) == 2 else ""
    return f"classes: {listing(classes)}{positive}"
