PYTHON ?= python3
BIN := .venv/bin
NAPARI := .venv-napari/bin

.PHONY: demo test test-napari

demo: .venv/.core
	$(BIN)/gcut demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2

# The plugin, from an installed wheel. Where there is xvfb-run, its windows open out of sight.
test-napari: .venv-napari/.libraries
	$(NAPARI)/python -m pip install --quiet --force-reinstall --no-deps .
	$(NAPARI)/npe2 validate --imports gcut
	$(NAPARI)/mypy --follow-imports silent src/gcut/napari_plugin/*.py
	$(if $(shell command -v xvfb-run),xvfb-run -a -s "-screen 0 1280x800x24") \
		$(NAPARI)/pytest tests/napari_plugin

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.core
	$(BIN)/python -m pip install --quiet --editable ".[dask,deep,geo,heif]" --group dev
	touch $@

.venv-napari/.libraries: pyproject.toml
	$(PYTHON) -m venv .venv-napari
	$(NAPARI)/python -m pip install --quiet "pip>=25.1"
	$(NAPARI)/python -m pip install --quiet --no-compile ".[napari]" --group napari
	touch $@
