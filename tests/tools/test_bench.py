"""The parts of make bench that need no peer."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from bench import cases, draws, process, simulate  # noqa: E402


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FUNNEL_BENCH_CACHE", str(tmp_path))


@pytest.mark.parametrize("suite", simulate.SUITES)
def test_each_model_reads_its_simulated_data(run, suite):
    for case in cases.generated(suite):
        assert case.twin.exists()
        assert run.json("mcmc-check", *case.funnel_arguments, "--points", 1)["trusted"], case.name


def test_a_twin_is_given_the_sizes_of_its_arrays():
    (counts,) = (case for case in cases.generated("generated") if case.name == "counts")
    data = json.loads(counts.stan_data.read_text())
    assert (data["n_y"], data["n_X"], data["m_X"]) == (2000, 2000, 8) and isinstance(data["y"][0], int)


def test_all_samplers_name_their_draws_alike():
    values = np.arange(48.0).reshape(2, 4, 2, 3)
    names = [f"b.{i}.{j}" for i in (1, 2) for j in (1, 2, 3)]
    by_column, by_variable = (
        draws.from_columns(names, values.reshape(2, 4, 6)),
        draws.from_variables({"b": values}),
    )
    assert by_column.keys() == by_variable.keys() and "b[2,3]" in by_column
    assert all((by_column[name] == by_variable[name]).all() for name in by_column)
    assert not draws.from_columns([".chain", "lp__"], values.reshape(2, 4, 6))


def test_a_failed_command_is_reported():
    with pytest.raises(process.Failed, match="status 1: broken"):
        process.measure([sys.executable, "-c", "raise SystemExit('broken')"])
