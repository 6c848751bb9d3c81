CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) 2>/dev/null)))
ENV := $(CURDIR)/.conda
# conda's Quarto works only in an activated environment; plain conda buffers output unless told not to.
RUN := "$(CONDA)" run $(if $(filter conda,$(notdir $(CONDA))),--no-capture-output) -p "$(ENV)"

.PHONY: report test lint pytest env

report: env
	$(RUN) quarto render

# The static checks use one core, so the tests start beside them.
test: env
	$(MAKE) -j2 lint pytest

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports
	$(RUN) mypy

# Where Python may not write bytecode, as in many containers, each command under test would compile anew.
pytest: env
	$(RUN) python -m compileall -q recreport
	$(RUN) pytest -n auto --dist loadgroup

env: .conda/.built

.conda/.built: environment.yml pyproject.toml
	$(if $(CONDA),,$(error Install micromamba, mamba or conda first))
	rm -rf "$(ENV)"
	"$(CONDA)" env create --yes -p "$(ENV)" -f environment.yml
	touch $@
