import json

import numpy as np
import pytest
from scipy import stats

MODEL = ["-e", "data y; s ~ Gamma(2, 3); b[1:2, 1:3] ~ Normal(y, sd=s)", "--set", "y=1"]


@pytest.mark.parametrize("engine", ["jit", "interp"])
def test_a_point_gives_the_normalised_density_and_a_gradient_of_its_own_form(run, tmp_path, engine):
    s, b = 0.7, np.arange(6.0).reshape(2, 3)
    (tmp_path / "point.json").write_text(json.dumps({"s": s, "b": b.tolist()}))
    result = run.json("mcmc-check", *MODEL, "--at", "point.json", "--engine", engine)
    expected = stats.gamma.logpdf(s, 2, scale=1 / 3) + stats.norm.logpdf(b, 1, s).sum()
    assert result["log_density"] == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(result["gradient"]["b"], (1 - b) / s**2, rtol=1e-12)
    assert result["gradient"]["s"] == pytest.approx(-5 / s - 3 + ((b - 1) ** 2).sum() / s**3, rel=1e-12)


def test_an_impossible_point_is_no_failure(run):
    assert run.json("mcmc-check", "-e", "s ~ Gamma(2, 3)", "--at", "s=-1")["log_density"] == "-Inf"


def test_an_incomplete_point_names_what_it_lacks(run):
    assert "b[1,1]" in run("mcmc-check", *MODEL, "--at", "s=1", status=1).stderr


def test_fbm_reads_letters_as_factors(run):
    assert run.json("mcmc-check", "--fbm", "-e", "xy^2", "--at", "x=3 y=2")["log_density"] == -12


def test_the_default_reads_the_model_back_and_compares(run):
    report = run("mcmc-check", *MODEL).stdout
    assert "20 points" in report and report.count(" ok\n") == 3 and "ns compiled" in report


def test_a_density_whose_slope_is_not_its_gradient_fails(run):
    assert "FAILED" in run("mcmc-check", "-e", "x^2 + Floor(1e12 x) / 1e12", status=3).stdout


def test_a_density_that_is_nowhere_finite_fails(run):
    assert "not finite" in run("mcmc-check", "-e", "Log(-1 - x^2)", status=3).stderr


def test_bench_times_both_engines(run):
    result = run.json("mcmc-check", *MODEL, "--bench")
    assert all(result[key] > 0 for key in ("jit_ns", "interp_ns", "compile_ms"))


@pytest.mark.parametrize(("stage", "part"), [("ast", "s ~ Gamma(2, 3)"), ("llvm", "define "), ("asm", "ret")])
def test_a_stage_is_dumped(run, stage, part):
    assert part in run("mcmc-check", *MODEL, "--dump", stage).stdout
