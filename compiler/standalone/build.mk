# What every standalone library holds besides its model: the compiler without LLVM, cut down to what BridgeStan's
# calls reach, as one object. mcmc-compile carries it.
LOADED_OBJECTS := $(call objects,compiler/standalone/loaded)
COMPILER_OBJECTS := $(filter-out $(LOADED_OBJECTS),$(COMPILER_OBJECTS))
STANDALONE_RUNTIME := $(BUILD)/standalone-runtime.o

.SECONDEXPANSION:
$(STANDALONE_RUNTIME): $(LOADED_OBJECTS) $$(filter-out %/jit/jit.o,$$(COMPILER_OBJECTS)) $$(RUNTIME_OBJECTS)
	@echo link $@
	@$(CC) -fuse-ld=lld -B$(LLVM_BIN) -r -nostdlib -Wl,--gc-sections,--force-group-allocation,--strip-debug \
		$$(nm -g --defined-only -j $(LOADED_OBJECTS) | sed -n 's/^bs_/-u bs_/p') $^ \
		$(filter -ldragonbox% %.a,$(RUNTIME_LIBS)) -lgcc -o $@
	@objcopy --wildcard --weaken-symbol='_Z*' $@
	@objcopy --wildcard --keep-global-symbol='bs_*' $@
	@objcopy --strip-unneeded $@
