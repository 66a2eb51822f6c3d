import gc
import json
import os
import runpy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hosts import BUILD, FUNNEL, ROOT, output
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import funnel

Y = np.array([0.5, 2.0, -1.0])
TEXT = "data y; mu ~ Normal(0, 2^2); s ~ Gamma(3, 2); y ~ Normal(mu, sd=s); report twice = 2 s"
POINT = np.array([0.3, -0.2])


@pytest.fixture(scope="module", params=["jit", "interp"])
def model(request):
    return funnel.Model(TEXT, {"y": Y}, engine=request.param)


def exact_log_density(mu, u):
    s = np.exp(u)
    return (
        stats.norm.logpdf(mu, 0, 2)
        + stats.gamma.logpdf(s, 3, scale=0.5)
        + u
        + stats.norm.logpdf(Y, mu, s).sum()
    )


def test_value_gradient_and_hessian(model):
    (mu, u), r = POINT, Y - POINT[0]
    w = np.exp(-2 * u)
    gradient = [-mu / 4 + w * r.sum(), -2 * np.exp(u) + w * (r**2).sum()]
    hessian = np.array(
        [[-1 / 4 - 3 * w, -2 * w * r.sum()], [-2 * w * r.sum(), -2 * np.exp(u) - 2 * w * (r**2).sum()]]
    )
    assert model.log_density(POINT) == pytest.approx(exact_log_density(mu, u), rel=1e-12)
    assert isinstance(model.log_density(list(POINT)), float)
    assert_allclose(model.gradient(POINT), gradient, rtol=1e-12)
    assert_allclose(model.hessian_vector(POINT, [300, -100]), hessian @ [300, -100], rtol=1e-8)


@pytest.mark.parametrize("width", [1e-6, 1, 1e4])
def test_the_hessian_does_not_depend_on_units(width):
    model = funnel.Model(f"x ~ Cauchy(0, {width})")
    assert model.hessian_vector([2 * width], [1]) == pytest.approx(0.24 / width**2, rel=1e-6)


def test_a_flat_direction_has_a_zero_hessian():
    assert funnel.Model("3x + y^2").hessian_vector([1, 1], [1, 0]) == pytest.approx([0, 0], abs=1e-9)


def test_a_batch_equals_its_points(model):
    points = np.asfortranarray(np.random.default_rng(1).normal(size=(3, 5, 2)))
    logp, grads = model.log_density_gradient(points)
    assert_allclose(logp, [[exact_log_density(*point) for point in row] for row in points], rtol=1e-12)
    assert_allclose(model.log_density(points), logp, rtol=1e-12)
    assert_array_equal(grads[2, 3], model.gradient(points[2, 3]))
    assert model.gradient(np.empty((0, 2))).shape == (0, 2)


def test_transforms_and_pointwise_terms(model):
    values = model.constrain(POINT)
    assert values == pytest.approx({"mu": 0.3, "s": np.exp(-0.2), "twice": 2 * np.exp(-0.2)})
    assert_allclose(model.unconstrain(values), POINT)
    assert_allclose(model.pointwise([POINT, POINT])[1], stats.norm.logpdf(Y, 0.3, np.exp(-0.2)))


def test_prior_draws_follow_the_prior(model):
    draws = model.simulate_prior(4000, seed=1)
    assert stats.kstest(draws["s"], stats.gamma(3, scale=0.5).cdf).pvalue > 1e-3
    assert_array_equal(draws["mu"], model.simulate_prior(4000, seed=1)["mu"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: funnel.Model("x ~ Nromal(0, 1)"), funnel.ModelError, "(?s)model:1:5.*Normal"),
        (lambda _: funnel.Model(TEXT, {"y": [[1], [2, 3]]}), funnel.ModelError, "rectangular"),
        (lambda _: funnel.Model(TEXT, [1, 2]), TypeError, "dict"),
        (lambda _: funnel.Model(TEXT, "absent.csv"), (OSError, funnel.ModelError), "absent.csv"),
        (lambda _: funnel.Model("x^2").simulate_prior(), funnel.ModelError, "prior"),
        (lambda model: model.gradient([1, 2, 3]), ValueError, "2 numbers, not 3"),
        (lambda model: model.hessian_vector(POINT, [1]), ValueError, "2 numbers"),
        (lambda model: model.unconstrain({"mu": 0}), funnel.ModelError, "no value for s"),
        (lambda model: model.unconstrain({"mu": 0, "s": -1}), funnel.ModelError, "-1"),
        (lambda model: model.sample(chains=0), ValueError, "chains"),
        (
            lambda model: model.sample(progress=lambda *_: 1 / 0, draws=10**6, thin=1000),
            ZeroDivisionError,
            "zero",
        ),
    ],
)
def test_mistakes_are_exceptions(model, call, error, message):
    with pytest.raises(error, match=message):
        call(model)


def test_sampling_gives_the_draws_of_the_command():
    fit = funnel.Model(FUNNEL).sample(seed=3)
    result = json.loads(output(BUILD / "bin/mcmc-run", "-e", FUNNEL, "--seed", 3, "--json"))
    assert fit.summary["x[2]"]._asdict() == result["variables"]["x[2]"]
    assert fit["x"].shape == (4, result["draws"], 9) and list(fit) == ["v", "x"]
    assert fit["x"][..., 1].mean() == pytest.approx(fit.summary["x[2]"].mean)
    assert fit.trusted and "Trusted" in repr(fit) and fit.stats["divergent"].sum() == 0


def test_the_evidence_matches_its_closed_form():
    found = funnel.Model("data y; mu ~ Normal(0, 2^2); y ~ Normal(mu, 1)", {"y": Y}).evidence(seed=1)
    exact = stats.multivariate_normal(cov=np.eye(3) + 4).logpdf(Y)
    assert found.problem is None and found.se < 0.05 and abs(found.log_evidence - exact) < 4 * found.se


def test_an_untrusted_run_warns(model):
    with pytest.warns(funnel.NotTrustedWarning):
        fit = model.sample(draws=10, keep="s", init={"s": 1})
    assert not fit.trusted and list(fit) == ["s"]


def test_a_data_frame_is_read_as_its_csv_file_is(tmp_path):
    frame = pd.DataFrame(
        {
            "y": pd.array([1, None, 3, 4], dtype="Int64"),
            "group": pd.Categorical(["b", "a", "b", "c"]),
            "flag": [True, False, True, True],
            "day": pd.date_range("2020-01-01", periods=4),
            "note": ["x", None, "z", np.nan],
        }
    )
    frame.to_csv(tmp_path / "d.csv", index=False)
    text = "data y, group, flag; a[1:3] ~ Normal(0, 1); y ~ Normal(a[group] + flag, 1)"
    fit, from_file = (funnel.Model(text, data).sample(seed=1) for data in (frame, tmp_path / "d.csv"))
    assert fit.summary == from_file.summary
    assert_array_equal(fit["a[b]"], fit["a"][..., 1])


def test_an_unused_column_of_arrays_does_no_harm():
    assert funnel.Model(TEXT, pd.DataFrame({"y": [1, 2], "other": [np.ones(2), np.ones(2)]})).dimension == 2


def test_slips_of_a_new_user(model):
    assert list(model.sample(seed=1, keep=["s"])) == ["s"]
    with pytest.raises(TypeError, match="from_file"):
        funnel.Model("models/glm.dsl")
    for option in ("seed", "warmup"):
        with pytest.raises(ValueError, match=f"{option} must be"):
            model.sample(**{option: -1})


def test_masked_and_none_cells_are_missing():
    for y in (np.ma.masked_array([1, 99, 3], [0, 1, 0]), [1, None, 3], [1, pd.NA, 3]):
        assert funnel.Model(TEXT, {"y": y}).dimension == 3


@pytest.mark.parametrize(
    ("column", "label"),
    [
        (np.array([b"north", b"south"]), "a[south]"),
        (np.array(["2020-01-01", "2020-01-02"], "datetime64[ns]"), "a[2020-01-02T00:00:00.000000000]"),
    ],
)
def test_bytes_and_dates_are_labels(column, label):
    model = funnel.Model("data g, y; a[1:2] ~ Normal(0, 1); y ~ Normal(a[g], 1)", {"g": column, "y": [0, 8]})
    assert model.sample(seed=1)[label].mean() == pytest.approx(4, abs=0.1)


def test_a_model_outlives_its_inputs_and_serves_many_threads():
    y = Y.copy()
    model = funnel.Model(TEXT, {"y": y})
    y[:] = 0
    gc.collect()
    points = np.random.default_rng(1).normal(size=(8, 2000, 2))
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(model.log_density, points)), model.log_density(points))
    assert model.log_density(POINT) == pytest.approx(exact_log_density(*POINT))


def test_ctrl_c_from_another_thread_keeps_the_draws(model):
    """The other thread can only run if sampling releases the GIL."""
    sampling = threading.Event()
    sender = threading.Thread(
        target=lambda: sampling.wait() and os.kill(os.getpid(), signal.SIGINT), daemon=True
    )
    sender.start()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(funnel.Interrupted) as stop:
        model.sample(
            draws=10**6,
            thin=100,
            progress=lambda phase, done, _: sampling.set() if phase == "sampling" and done else None,
        )
    signal.signal(signal.SIGINT, earlier)
    assert 0 < stop.value.fit["mu"].shape[1] < 10**6 and not stop.value.fit.complete


def test_a_forked_child_samples_and_compiles(model):
    expected = model.sample(seed=1).summary
    child = os.fork()
    if not child:
        signal.alarm(300)
        same = False
        try:
            same = model.sample(seed=1).summary == expected and funnel.Model("x^2").gradient([1]) == [-2]
        finally:
            os._exit(not same)
    assert os.waitpid(child, 0)[1] == 0


def example(name, capsys):
    runpy.run_path(str(ROOT / "tools/examples" / name))
    return {key: float(value) for key, value in map(str.split, capsys.readouterr().out.splitlines())}


def test_scipy_finds_the_least_squares_line(capsys):
    slope, intercept = np.polyfit([0, 1, 2, 3], [1.1, 2.9, 5.2, 6.8], 1)
    assert example("scipy_mode.py", capsys) == pytest.approx({"a": intercept, "b": slope}, rel=1e-4)


def test_emcee_draws_the_conjugate_posterior(capsys):
    assert example("emcee_draws.py", capsys) == pytest.approx({"mean": 4, "sd": 20**0.5 / 5}, rel=0.08)
