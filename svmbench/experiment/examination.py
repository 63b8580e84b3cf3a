"""What a user's own rows need before they are split and scored. The catalogue keeps the papers' protocol."""

from dataclasses import replace

from svmbench.data.copies import count_copies, count_shared, with_copies
from svmbench.data.dataset import Dataset
from svmbench.data.readers.text import listing
from svmbench.errors import InputError
from svmbench.search.balance import class_shares, f1_class


def examined(data: Dataset, positive_given: bool) -> Dataset:
    """With its copies marked, the class of its F1 chosen, and notes on what a reader of its scores needs."""
    f1_of = None
    notes = []
    if data.task == "classification":
        shares = class_shares(data.train)
        if len(shares) < 2:
            raise InputError(
                f"{data.name}: fewer than two classes have any weight, and a classifier needs two"
            )
        f1_of = 1 if positive_given else f1_class(data.train)
        if weightless := [name for label, name in enumerate(data.classes) if label not in shares]:
            notes.append(f"Every row of {listing(weightless)} has a weight of zero, so no model predicts it.")
    train = replace(with_copies(data.train), f1_class=f1_of)
    test = replace(data.test, f1_class=f1_of) if data.test else None
    if copies := count_copies(train):
        notes.append(
            f"Copies: {copies:,} of the {len(train.y):,} rows repeat an earlier row. "
            "Every split keeps a row and its copies on one side."
        )
    if test and (shared := count_shared(train, test)):
        notes.append(
            f"Copies: {shared:,} of the {len(test.y):,} test rows are in the training file too, "
            "so the test score is optimistic for new rows."
        )
    return replace(data, train=train, test=test, notes=tuple(notes))
