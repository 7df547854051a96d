PYTHON ?= python3
BIN := .venv/bin
NAPARI := .venv-napari/bin
UV := .venv-uv/bin/uv
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# Python compiles only the modules that are used, and keeps them for the tests' many processes.
unexport PYTHONDONTWRITEBYTECODE

# uv finds or fetches these. The newest is the newest that Numba and ONNX Runtime support.
LOWEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.14
# The tests that lean hardest on the libraries and compile least.
VERSION_TESTS ?= tests/io tests/runtime tests/cli/test_segment.py tests/cli/test_tiles.py \
	tests/solvers/test_lobpcg.py

.PHONY: demo test test-napari test-lowest test-newest

demo: .venv/.core
	$(BIN)/gcut demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(ONE_THREAD) $(BIN)/pytest -n 2

# The plugin, from an installed wheel. Where there is xvfb-run, its windows open out of sight.
test-napari: .venv-napari/.libraries
	$(NAPARI)/python -m pip install --quiet --force-reinstall --no-deps .
	$(NAPARI)/npe2 validate --imports gcut
	$(NAPARI)/mypy --follow-imports silent src/gcut/napari_plugin/*.py
	$(if $(shell command -v xvfb-run),xvfb-run -a -s "-screen 0 1280x800x24") \
		$(NAPARI)/pytest tests/napari_plugin

# An installed wheel, with the lowest libraries that pyproject.toml allows or with the newest.
test-lowest: INTERPRETER := $(LOWEST_PYTHON)
test-lowest: RESOLUTION := lowest-direct
test-newest: INTERPRETER := $(NEWEST_PYTHON)
test-newest: RESOLUTION := highest
test-lowest test-newest: $(UV)
	$(UV) venv --quiet --clear --python $(INTERPRETER) .venv-$@
	$(UV) pip compile --quiet --python .venv-$@ --resolution $(RESOLUTION) --only-binary :all: \
		pyproject.toml --extra dask --extra heif --extra medical --extra video \
		--output-file .venv-$@/versions.txt
	$(UV) build --quiet --wheel --out-dir .venv-$@
	$(UV) pip install --quiet --python .venv-$@ --requirements .venv-$@/versions.txt \
		--group test .venv-$@/*.whl
	$(ONE_THREAD) .venv-$@/bin/pytest --quiet -p no:cacheprovider $(VERSION_TESTS)

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet "uv>=0.8"

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/.dev: .venv/.core
	$(BIN)/python -m pip install --quiet --no-compile --group dev \
		--editable ".[dask,deep,heif,medical,microscopy,video]"
	touch $@

.venv-napari/.libraries: pyproject.toml
	$(PYTHON) -m venv .venv-napari
	$(NAPARI)/python -m pip install --quiet "pip>=25.1"
	$(NAPARI)/python -m pip install --quiet --no-compile ".[napari]" --group napari
	touch $@
