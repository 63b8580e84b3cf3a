"""The metrics by name, and how to read each. truth.py computes them."""

from typing import Literal, NamedTuple

from svmbench.data.dataset import TaskName
from svmbench.errors import InputError

Metric = Literal[
    "accuracy",
    "balanced_accuracy",
    "gmean",
    "f1",
    "mcc",
    "roc_auc",
    "average_precision",
    "log_loss",
    "rmse",
    "mae",
    "r2",
]


class About(NamedTuple):
    task: TaskName
    heading: str  # as within a sentence
    larger_is_better: bool = True
    percentage: bool = True  # in the commands; any other is a plain number in its own units
    needs: Literal["predictions", "decisions", "probabilities"] = "predictions"


METRICS: dict[str, About] = {
    "accuracy": About("classification", "accuracy"),
    "balanced_accuracy": About("classification", "balanced accuracy"),
    "gmean": About("classification", "G-mean"),
    "f1": About("classification", "F1"),
    "mcc": About("classification", "MCC"),
    "roc_auc": About("classification", "ROC AUC", needs="decisions"),
    "average_precision": About("classification", "average precision", needs="decisions"),
    "log_loss": About(
        "classification", "log loss", larger_is_better=False, percentage=False, needs="probabilities"
    ),
    "rmse": About("regression", "RMSE", larger_is_better=False, percentage=False),
    "mae": About("regression", "MAE", larger_is_better=False, percentage=False),
    "r2": About("regression", "R²", percentage=False),
}
DEFAULT_METRIC: Metric = "accuracy"
DEFAULT_METRICS: dict[TaskName, Metric] = {"classification": DEFAULT_METRIC, "regression": "rmse"}


def metrics_of(task: TaskName) -> list[str]:
    return [name for name, about in METRICS.items() if about.task == task]


def check_metric(metric: str, task: TaskName) -> None:
    """Refuse a metric of another task."""
    if (own := METRICS[metric].task) == task:
        return
    if task == "novelty":
        raise InputError(f"{metric} is a metric of {own}, but novelty detection has no labels to score")
    *others, last = metrics_of(task)
    raise InputError(
        f"{metric} is a metric of {own}, but this is a {task}: use {', '.join(others)} or {last}"
    )
