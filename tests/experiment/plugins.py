"""Classifiers that misbehave on request. A test copies this file beside its config."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_info

from svmbench.errors import TooLargeError

WARM_UP_ROWS = 40


class Probe(ClassifierMixin, BaseEstimator):
    """A ridge classifier that does `act` when C is 2, unless the file `cure` exists."""

    def __init__(self, C=1.0, gamma=1.0, act="", cure="", pause=0.0, log=""):
        self.C, self.gamma, self.act, self.cure, self.pause, self.log = C, gamma, act, cure, pause, log

    def fit(self, X, y):
        if len(y) > WARM_UP_ROWS:
            if self.log:
                with Path(self.log).open("a") as log:
                    print(os.getpid(), file=log)
            time.sleep(self.pause)
            if self.act and self.C == 2 and not Path(self.cure).is_file():
                getattr(self, f"_{self.act}")(X, y)
        Z, self.classes_ = np.tanh(self.gamma * X), np.unique(y)
        self.w_ = np.linalg.solve(Z.T @ Z + 100 / self.C * np.eye(Z.shape[1]), Z.T @ (y - 0.5))
        return self

    def predict(self, X):
        return (np.tanh(self.gamma * X) @ self.w_ > 0).astype(int)

    def _fail(self, X, y):
        print("chatter")
        raise ZeroDivisionError(f"on purpose, in {__file__}")

    def _crash(self, X, y):
        ctypes.string_at(0)

    def _hang(self, X, y):
        ctypes.PyDLL(None).sleep(600)  # in C, holding the interpreter's lock

    def _hog(self, X, y):
        self.hoard = np.ones(80_000_000)
        time.sleep(600)

    def _meet(self, X, y):
        Path(f"{os.getpid()}.met").touch()
        while len(list(Path().glob("*.met"))) < 2:  # until another process has come here too
            time.sleep(0.01)

    def _refuse(self, X, y):
        raise TooLargeError("the graph needs 9 TB")

    def _libsvm(self, X, y):
        from libsvm.svmutil import svm_problem, svm_train

        random = np.random.default_rng(0)
        problem = svm_problem(random.integers(2, size=4000), random.normal(size=(4000, 5)))
        os.system("sleep 600 &")  # a process of the task's own
        Path("inside").touch()
        svm_train(problem, "-q -t 0 -c 1e9")


class Cached(Probe):
    """Reports its cache, and the threads that it has, as its solver and its iterations."""

    memory_advice = "lower `floor_mb`"

    def __init__(self, C=1.0, cache_mb=1000, floor_mb=0):
        super().__init__(C)
        self.cache_mb, self.floor_mb = cache_mb, floor_mb

    def memory_needed(self, shape):
        return (self.floor_mb + self.cache_mb) * 10**6

    def fit(self, X, y):
        self.solver_, self.n_iter_ = self.cache_mb, max(pool["num_threads"] for pool in threadpool_info())
        return super().fit(X, y)


class TwoEngines(Probe):
    """Its official engine never ends."""

    def __init__(self, C=1.0, engine="native"):
        super().__init__(C)
        self.engine = engine

    def fit(self, X, y):
        if self.engine == "official":
            with Path("official.log").open("a") as log:
                print("began", file=log)
            self._hang(X, y)
        return super().fit(X, y)


class Signed(Probe):
    def predict(self, X):
        return 2 * super().predict(X) - 1


class Guesser(ClassifierMixin, BaseEstimator):
    """Draws from NumPy's global generator."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.choice(self.classes_, len(X))
