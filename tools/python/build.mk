# `make python` makes the package importable from $(BUILD)/python; wheel_hook.py packs `make wheel-files`.
PYTHON_CORE := $(BUILD)/python/funnel/_core.abi3.so
PYTHON_CORE_SOURCES := $(call sources,tools/python/core)
PYTHON_FILES := $(patsubst tools/%,$(BUILD)/%,$(wildcard $(addprefix tools/python/funnel/,*.py *.pyi py.typed)))

$(foreach kind,o tidy,$(PYTHON_CORE_SOURCES:%.c=$(BUILD)/%.$(kind))): \
	ALL_CPPFLAGS += -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

.PHONY: python wheel-files wheel
python: $(PYTHON_CORE) $(PYTHON_FILES)
bench: python

$(PYTHON_CORE): $(PYTHON_CORE_SOURCES:%.c=$(BUILD)/%.o) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) -shared -Wl,-rpath,'$$ORIGIN' $^ -o $@
	@ln -sf ../../lib/$(SONAME) $(@D)

$(PYTHON_FILES): $(BUILD)/%: tools/%
	@install -D -m 644 $< $@

# A wheel cannot hold links, so each command is a script that runs the one executable.
wheel-files: $(PYTHON_CORE) $(EXECUTABLE)
	rm -rf $(BUILD)/wheel
	install -D -s -t $(BUILD)/wheel/funnel $(PYTHON_CORE) $(SHARED_LIBRARY)
	install -D -s -t $(BUILD)/wheel/bin $(EXECUTABLE)
	for command in $$($(EXECUTABLE) --list); do \
		printf '#!/bin/sh\nself=$$0\n[ ! -L "$$0" ] || self=$$(readlink -f "$$0")\nexec "$${self%%/*}/funnel" %s "$$@"\n' \
			$$command > $(BUILD)/wheel/bin/$$command; \
	done
	chmod +x $(BUILD)/wheel/bin/*

wheel: wheel-files | $(VENV)/ready
	MAKEFLAGS= $(VENV)/bin/hatchling build --target wheel --directory $(BUILD)
