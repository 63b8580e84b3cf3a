from types import SimpleNamespace

import loky
import pytest

from svmbench.linalg import threads


@pytest.mark.parametrize(("allowed", "slices"), [("", 6), ("0", 6), ("2", 2), ("1", 1)])
def test_work_is_shared_where_no_blas_is_seen(monkeypatch, allowed, slices):
    monkeypatch.setattr(threads, "_blas", lambda: SimpleNamespace(lib_controllers=[]))
    monkeypatch.setattr(threads, "_threads_without_blas", threads._threads_without_blas.__wrapped__)
    monkeypatch.setattr(loky, "cpu_count", lambda: 6)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", allowed)
    seen = []
    threads.in_slices(seen.append, 60, cost=1e9)
    assert len(seen) == slices
