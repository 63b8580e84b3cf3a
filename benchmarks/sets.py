"""The data sets of the benchmarks, each as its name, its training rows and labels, and its test ones."""

from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MaxAbsScaler

from svmbench.data.sources import Catalogued, Generated, load

BUNDLED = {"digits": datasets.load_digits, "wdbc": datasets.load_breast_cancer}
NARROW = {"ijcnn1": (32, 2), "a9a": (8, 2**-5), "w8a": (32, 2**-5), "mnist38": (1, 2**-5)}  # C and γ


def named(name):
    """A set's training and test rows, dense, with each column within ±1."""
    if name in BUNDLED:
        X, T, y, t = train_test_split(*BUNDLED[name](return_X_y=True), test_size=0.22, random_state=0)
    else:
        data = load(Catalogued(name=name))
        X, y, T, t = data.train.X.toarray(), data.train.y, data.test.X.toarray(), data.test.y
    scale = MaxAbsScaler().fit(X).transform
    return name, scale(X), y, scale(T), t


def generated(rows, features, classes=2, noise=1.0):
    name = f"{rows:,} × {features:,}" + f" in {classes} classes" * (classes > 2)
    options = {"features": features, "classes": classes, "noise": noise}
    data = load(Generated(name=name, generator="dense", rows=rows, test_rows=min(rows, 5000), **options))
    return name, data.train.X, data.train.y, data.test.X, data.test.y
