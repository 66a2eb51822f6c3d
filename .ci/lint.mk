# `make lint`. Ruff and mypy come from PyPI into a virtual environment.
FORMATTED := $(shell find runtime grammar compiler tools tests -name '*.[ch]' -o -name '*.cpp')
TIDIED = $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(FORMATTED)))
PYTHON_SOURCE = $(shell find tools -name '*.py' -o -name '*.pyi')
# How far the static analyzer searches in each function. Its own default is 225000.
ANALYZER_NODES ?= 25000

.PHONY: lint lint-format lint-tidy lint-python lint-layers format
lint: lint-format lint-layers lint-python lint-tidy

format:
	@clang-format-19 -i $(FORMATTED)

lint-format:
	@clang-format-19 --dry-run --Werror $(FORMATTED)

lint-layers:
	@.ci/layers

lint-tidy: $(TIDIED)

$(BUILD)/%.tidy: %.c .clang-tidy $(filter %.h,$(FORMATTED)) | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@clang-tidy-19 --quiet $< -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	@touch $@

lint-python: | $(VENV)/ready
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy $(PYTHON_SOURCE)
	$(VENV)/bin/mypy --explicit-package-bases models

$(VENV)/ready: .ci/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q -r .ci/requirements.txt
	@touch $@
