# Builds the commands into build/bin. Each folder's build.mk adds its own libraries and rules.
#   make setup run    install the packages, build, and sample the funnel
#   make setup test   install the packages, build, and run the tests
#   make libraries, make python, make install, make uninstall, make deb, make wheel
#   make lint, make format, make sanitize, make clean
MAKEFLAGS += --no-print-directory --no-builtin-rules
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

# The rules below ask the installed tools about themselves, so they are read only after setup.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)
$(LATER_GOALS): setup
	@:
setup:
	.ci/install .ci/packages $(if $(filter lint format fuzz wheel test-packages,$(LATER_GOALS)),.ci/lint-packages)
	$(if $(LATER_GOALS),$(MAKE) $(LATER_GOALS))
else

BUILD ?= build
PYTHON ?= /usr/bin/python3
VENV ?= $(BUILD)/venv
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
ALL_CPPFLAGS = -D_GNU_SOURCE -I. -I$(BUILD) -Iruntime/include $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -fno-math-errno -ffp-contract=off \
	-ffunction-sections -fdata-sections $(WARNINGS) $(SANITIZE) $(CFLAGS)
ALL_LDFLAGS = -pthread -fuse-ld=lld -B$(LLVM_BIN) -Wl,--gc-sections,--as-needed $(SANITIZE) $(LDFLAGS)

LLVM_CONFIG ?= llvm-config-19
LLVM_BIN := $(shell $(LLVM_CONFIG) --bindir)

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1)))
RUNTIME_OBJECTS := $(call objects,runtime)
COMPILER_OBJECTS := $(call objects,compiler grammar)
RUNTIME_LIBS := -lm
COMPILER_LIBS :=

.PHONY: all run test sanitize clean
.DELETE_ON_ERROR:
all:

include $(sort $(shell find runtime grammar compiler -name build.mk))
include $(sort $(shell find tools -name build.mk))
include $(sort $(shell find tests -name build.mk))
include .ci/lint.mk

run: commands
	$(BUILD)/bin/mcmc-run models/funnel.dsl

sanitize:
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g1' SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all' test

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo cc $<
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(addprefix $(BUILD)/,runtime grammar compiler tools tests) -name '*.d' 2>/dev/null)
endif
