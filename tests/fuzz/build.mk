# `make fuzz` gives each libFuzzer target a short seeded run under ASan and UBSan. For a long one:
#   make fuzz-data FUZZ_OPTIONS=-max_total_time=600
# Findings, and the inputs worth keeping, stay in build/fuzz/work/TARGET.
FUZZ_TARGETS := data run_file model program proposal
FUZZ_OPTIONS ?= -seed=1 -runs=5000
FUZZ_SEEDS_data := tests/fuzz/seeds/data
FUZZ_SEEDS_run_file := tests/fixtures
FUZZ_SEEDS_model := tests/fuzz/seeds/model
FUZZ_SEEDS_program := tests/fuzz/seeds/program
FUZZ_SEEDS_proposal := tests/fuzz/seeds/proposal

.PHONY: fuzz
fuzz: FUZZ_GOALS = $(FUZZ_TARGETS:%=run-fuzzer-%)
fuzz-%: FUZZ_GOALS = $(@:fuzz-%=run-fuzzer-%)
fuzz $(FUZZ_TARGETS:%=fuzz-%):
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-19 CFLAGS='-O1 -g1' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' $(FUZZ_GOALS)

$(BUILD)/fuzzer-model $(BUILD)/fuzzer-proposal: $(COMPILER_OBJECTS)
$(BUILD)/fuzzer-program: $(BUILD)/tests/runtime/programs/target.o
$(FUZZ_TARGETS:%=$(BUILD)/fuzzer-%): $(BUILD)/fuzzer-%: $(BUILD)/tests/fuzz/%.o $(RUNTIME_OBJECTS)
	$(CC) $(ALL_LDFLAGS) -fsanitize=fuzzer $^ $(COMPILER_LIBS) $(RUNTIME_LIBS) -o $@

run-fuzzer-%: $(BUILD)/fuzzer-%
	@mkdir -p $(BUILD)/work/$*/corpus
	cd $(BUILD)/work/$* && ASAN_OPTIONS=allocator_may_return_null=1 $(abspath $<) -timeout=30 -verbosity=0 \
		-print_final_stats=1 $(FUZZ_OPTIONS) corpus $(abspath $(FUZZ_SEEDS_$*))
