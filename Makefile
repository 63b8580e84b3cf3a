# Every target installs what it needs into .venv. ARGS goes to `svmbench run`, as in `make gauss2 ARGS="-j 4"`.
PYTHON ?= python3
NEWEST_PYTHON ?= 3.15
OLDEST_PYTHON ?= 3.11
PYTEST_ARGS ?= -q -n auto --maxprocesses 4
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
BIN := .venv/bin
STUDIES := gauss2 chang2010 lptsvm moons crossplanes hull approximations multiclass regression

.PHONY: demo test test-newest test-lowest lint citation regress baseline wheel bench bench-wide speed publish quick robustness $(STUDIES)

demo: .venv/installed
	$(BIN)/svmbench run configs/quick.yaml

# The report is written even if some rows are missing, and the exit code is the run's.
quick robustness $(STUDIES): .venv/installed
	$(BIN)/svmbench run configs/$@.yaml $(ARGS); status=$$?; \
	if [ $$status -le 1 ] && [ -d results/$@ ]; then $(BIN)/svmbench report results/$@ >/dev/null || exit; fi; exit $$status

test: .venv/installed-dev
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST_ARGS)

# uv finds or downloads each Python. cvxpy's OSQP, which no test uses, has no wheel for the newest.
test-newest: $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(NEWEST_PYTHON) .venv-newest
	echo osqp > .venv-newest/unused.txt
	$(BIN)/uv pip install -q --python .venv-newest --excludes .venv-newest/unused.txt -e '.[test]'
	$(ONE_THREAD) .venv-newest/bin/pytest $(PYTEST_ARGS)

# Each declared dependency at its lower bound.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(OLDEST_PYTHON) .venv-lowest
	$(BIN)/uv pip install -q --python .venv-lowest --resolution lowest-direct -r pyproject.toml --extra test -e .
	$(ONE_THREAD) .venv-lowest/bin/pytest $(PYTEST_ARGS)

citation: $(BIN)/uv
	$(BIN)/uv tool run -q cffconvert --validate

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

regress: results/regress
	$(BIN)/svmbench compare tests/baseline results/regress

baseline: results/regress
	mkdir -p tests/baseline
	cp results/regress/summary.csv tests/baseline/

.PHONY: results/regress
results/regress: .venv/installed
	$(BIN)/svmbench run configs/regress.yaml >/dev/null

wheel: .venv/installed
	PYTHON=$(PYTHON) bash .ci/check-install

bench speed: .venv/installed-bench
	$(BIN)/svmbench run configs/speed.yaml -j 1 --methods linear,poly2,gauss2,kernel $(ARGS) >/dev/null
	$(BIN)/python benchmarks/side_by_side.py results/speed --also ijcnn1:gauss2-liblinear --also ijcnn1:kernel-libsvm --also ijcnn1:kernel-intel
	$(BIN)/python benchmarks/shapes.py results/speed/shapes
	$(BIN)/python benchmarks/regression.py results/speed/regression
	$(BIN)/python benchmarks/adaptive.py
	$(BIN)/python benchmarks/scaling.py results/speed/scaling
	$(BIN)/python benchmarks/replay.py
	$(BIN)/python benchmarks/predict_table.py
	$(BIN)/python benchmarks/large.py results/speed/large
	$(BIN)/python benchmarks/twin_qp.py
	$(BIN)/python benchmarks/twin_means.py
	$(BIN)/python benchmarks/survey_peers.py

bench-wide: .venv/installed-bench
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q benchmarks --benchmark-columns=min --benchmark-sort=name --benchmark-autosave

# Publishes each study that has been run.
publish: .venv/installed
	for study in $(STUDIES); do \
		if [ -d results/$$study ]; then $(BIN)/svmbench report results/$$study --publish results/published/$$study >/dev/null || exit; fi; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install -q uv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$*]'
	touch $@ .venv/installed
