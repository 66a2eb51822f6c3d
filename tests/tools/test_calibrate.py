"""mcmc-check --calibrate."""

from xml.etree import ElementTree

import numpy as np

MODEL = """data x, y
    b ~ Normal(0, 1); s ~ LogNormal(0, 0.25); on ~ Bernoulli(0.5)
    z = Log(y)
    z ~ Normal(on * b * (x - Mean(x)), sd=s)
    report on"""
DATA = ("--set", "x=[1,2,3,4,5]", "--set", "y=[1,1,1,1,1]", "--engine", "interp")


def calibrate(run, model, *arguments, **options):
    return run.json("mcmc-check", "-e", model, "--calibrate", *arguments, **options)


def test_a_sound_sampler_passes_whatever_the_threads(run, tmp_path):
    arguments = (*DATA, "--repeats", 60, "--draws", 50)
    result = calibrate(run, MODEL, *arguments, "--threads", 3, "--plot", "ranks.svg")
    assert result["trusted"] and list(result["quantities"]) == ["b", "s", "on", "log density"]
    assert all(sum(quantity["ranks"]) == 60 for quantity in result["quantities"].values())
    assert result == calibrate(run, MODEL, *arguments, "--threads", 1)
    assert ElementTree.parse(tmp_path / "ranks.svg").getroot().tag.endswith("svg")


def test_a_sampler_that_barely_moves_fails_and_the_band_has_its_stated_coverage(run):
    arguments = ("--engine", "interp", "--sampler", "metropolis 0.001", "--draws", 25, "--warmup", 1)
    result = calibrate(run, "x ~ Normal(0, 100)", *arguments, "--repeats", 100, status=3)
    assert result["quantities"]["x"]["fault"] == "the draws are too narrow"
    assert result["quantities"]["log density"]["fault"] == "the draws are too high"
    assert result["untrusted_fits"] == result["fits"] == 100
    shares = np.random.default_rng(1).multinomial(100, [0.01] * 100, size=40000).cumsum(axis=1) / 100
    outside = ((shares < result["band_low"]) | (shares > result["band_high"])).any(axis=1)
    assert 0.0035 < outside.mean() < 0.006  # 1% for two quantities


def test_a_model_that_cannot_be_simulated_is_refused(run):
    for model, cause in [
        ("param m; m ~ Normal(0, 1); loglik -m^2", "loglik"),
        ("param m; x ~ Normal(m, 1)", "no ~"),
        ("x ~ Normal(0, 1); x^4", "formula"),
    ]:
        assert cause in run("mcmc-check", "-e", model, "--calibrate", status=1).stderr
    assert "--calibrate" in run("mcmc-check", "-e", "x^2", "--repeats", 5, status=2).stderr
