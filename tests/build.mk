# One Check program per layer. The runtime's links neither the compiler nor LLVM.
CHECK_LIBS = $(shell pkg-config --libs check)
TEST_SUPPORT := $(call objects,tests/support)

$(BUILD)/tests/test-runtime: $(call objects,tests/runtime) $(TEST_SUPPORT) $(RUNTIME_OBJECTS)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) $^ $(RUNTIME_LIBS) $(CHECK_LIBS) -o $@

$(BUILD)/tests/test-compiler: $(call objects,tests/compiler) $(TEST_SUPPORT) $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) $^ $(COMPILER_LIBS) $(RUNTIME_LIBS) $(CHECK_LIBS) -lmpfr -o $@

.PHONY: test-runtime test-compiler
test: test-runtime test-compiler
test-runtime test-compiler: test-%: $(BUILD)/tests/test-%
	$<
