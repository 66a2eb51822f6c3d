# `make lint`. Ruff and mypy come from PyPI into a virtual environment.
LINT_VENV ?= $(BUILD)/venv
FORMATTED := $(shell find runtime grammar compiler tools tests -name '*.[ch]' -o -name '*.cpp')
TIDIED = $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(FORMATTED)))
PYTHON_SOURCE = $(shell find tools models -name '*.py')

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
	@clang-tidy-19 --quiet $< -- $(ALL_CPPFLAGS) -std=gnu11 -fno-caret-diagnostics
	@touch $@

lint-python: | $(LINT_VENV)/bin/ruff
	$(LINT_VENV)/bin/ruff check .
	$(LINT_VENV)/bin/ruff format --check .
	$(if $(PYTHON_SOURCE),$(LINT_VENV)/bin/mypy $(PYTHON_SOURCE))

$(LINT_VENV)/bin/ruff:
	$(PYTHON) -m venv $(LINT_VENV)
	$(LINT_VENV)/bin/pip install -q -r .ci/requirements.txt
