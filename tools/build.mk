# One executable serves every command. It is not position-independent and takes its libraries statically where
# their licences allow, because relocating and loading them would be much of a small run.
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tools/python/% tools/examples/% tools/bench/% tools/mpi/%,$(call sources,tools)))
TOOL_LIBS += -l:libjansson.a
EXECUTABLE := $(BUILD)/bin/funnel

$(EXECUTABLE): $(TOOL_OBJECTS) $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) -no-pie $^ $(TOOL_LIBS) $(COMPILER_LIBS) $(RUNTIME_LIBS:-lsqlite3=-l:libsqlite3.a) -o $@
	@for command in $$($@ --list); do ln -sf funnel $(@D)/$$command; done

$(BUILD)/tools/commands/mcmc_compile.o: $(STANDALONE_RUNTIME)
$(BUILD)/tools/commands/mcmc_compile.o: private ALL_CFLAGS += -Wa,-I$(BUILD)

.PHONY: commands test-commands
commands: $(EXECUTABLE)

# The manual's examples also use the Python package and the C library.
test-commands: commands python
	FUNNEL_CC='$(CC) $(SANITIZE)' FUNNEL_PYTHON='$(if $(SANITIZE),$(SANITIZED_PYTHON)) $(PYTHON)' \
		FUNNEL_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q tests/tools

all: commands
test: test-commands
