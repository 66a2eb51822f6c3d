# mcmc-run-mpi is built if pkg-config knows an MPI. MPI=mpich or MPI=ompi-c picks one, and MPI= none.
MPI ?= $(shell pkg-config --exists mpi && echo mpi)
MPI_EXECUTABLE := $(if $(MPI),$(BUILD)/bin/mcmc-run-mpi)

ifneq ($(MPI),)
$(BUILD)/tools/mpi/%: ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(MPI)))

$(MPI_EXECUTABLE): $(call objects,tools/mpi) $(filter-out %/tools/main.o,$(TOOL_OBJECTS)) $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)
	@mkdir -p $(@D)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) $^ $(TOOL_LIBS) $(COMPILER_LIBS) $(RUNTIME_LIBS) $(shell pkg-config --libs-only-L --libs-only-l $(MPI)) -o $@

commands: $(MPI_EXECUTABLE)
else
$(BUILD)/tools/mpi/%.tidy:
	@:
endif
