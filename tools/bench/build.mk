# make bench BENCH='--help'. The peers that are Python packages come from PyPI; one that will not install is left out.
BENCH_VENV ?= $(BUILD)/bench-venv

.PHONY: bench
bench: commands $(BENCH_VENV)/installed
	PYTHONPATH=tools FUNNEL_BUILD=$(BUILD) $(BENCH_VENV)/bin/python -m bench $(BENCH)

.PHONY: bench-shards
bench-shards: commands
	PYTHONPATH=tools FUNNEL_BUILD=$(BUILD) $(PYTHON) -m bench.shards

$(BENCH_VENV)/installed: | tools/bench/peers.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install -q 'arviz<1' matplotlib numpy
	for peer in $$(cat $|); do $(BENCH_VENV)/bin/pip install -q $$peer || echo "going on without $$peer"; done
	touch $@
