# Builds the commands into build/bin. Each folder's build.mk adds its own libraries and rules.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
ALL_CPPFLAGS = -D_GNU_SOURCE -I. -I$(BUILD) -Iruntime/include $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -fno-math-errno -ffp-contract=off \
	$(WARNINGS) $(SANITIZE) $(CFLAGS)
ALL_LDFLAGS = -pthread -fuse-ld=lld -B$(LLVM_BIN) $(SANITIZE) $(LDFLAGS)

LLVM_CONFIG ?= llvm-config-19
LLVM_BIN = $(shell $(LLVM_CONFIG) --bindir)

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1)))
RUNTIME_OBJECTS := $(call objects,runtime)
COMPILER_OBJECTS := $(call objects,compiler grammar)
RUNTIME_LIBS := -lm
COMPILER_LIBS :=

.PHONY: all test clean
all:

include $(sort $(shell find runtime grammar compiler -name build.mk))
include $(sort $(shell find tools tests -name build.mk))

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
