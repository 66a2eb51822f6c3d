"""mcmc-predict, against closed forms."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

LEAST_P = 1e-3  # of a test of fit, on draws that are all but independent


def fit(run, model, **data):
    (run.folder / "data.json").write_text(json.dumps(data))
    return run.json("mcmc-run", "-e", model, "--data", "data.json", "--seed", 1, "--thin", 3, "-o", "fit.run")


def predict(run, *arguments, **new):
    if new:
        pd.DataFrame(new).to_csv(run.folder / "new.csv", index=False, na_rep="NA")
        arguments += ("--data", "new.csv")
    run("mcmc-predict", *arguments, "--seed", 2, "--csv", "out.csv")
    return pd.read_csv(run.folder / "out.csv").iloc[:, 3:]


def assert_follows(draws, distribution):
    """By the randomised probability integral transform, which serves counts too."""
    draws = np.asarray(draws)
    mass = distribution.pmf(draws) if hasattr(distribution, "pmf") else 0
    uniform = distribution.cdf(draws) - mass * np.random.default_rng(1).random(len(draws))
    assert stats.kstest(uniform, "uniform").pvalue > LEAST_P


def test_beta_binomial(run):
    fit(run, "data y, n; p ~ Beta(2, 3); y ~ Binomial(n, p)", y=[3, 7], n=[10, 12])
    assert_follows(predict(run, "fit.run")["y[2]"], stats.betabinom(12, 12, 15))
    assert_follows(predict(run, "fit.run", "--prior")["y[1]"], stats.betabinom(10, 2, 3))
    assert_follows(predict(run, "fit.run", n=[40])["y[1]"], stats.betabinom(40, 12, 15))
    assert_follows(predict(run, "fit.run", "--at", "p=0.9")["y[1]"], stats.binom(10, 0.9))


def test_gamma_poisson_with_a_count_of_rows(run):
    fit(run, "data N, y; rate ~ Gamma(3, 1); y[1:N] ~ Poisson(rate)", N=3, y=[4, 0, 2])
    draws = predict(run, "fit.run", "--rows", 2, "--set", "N=2")
    assert list(draws) == ["y[1]", "y[2]"]
    assert_follows(draws.sum(axis=1), stats.nbinom(9, 4 / 6))
    assert "--set N=" in run("mcmc-predict", "fit.run", "--rows", 2, status=1).stderr


def test_normal_with_unknown_variance_predicts_student_t(run):
    y = np.array([1.2, -0.3, 2.5, 0.8])
    fit(run, "data y; v ~ InvGamma(3, 2); mu ~ Normal(0, v); y ~ Normal(mu, v)", y=list(y))
    scale = 2 + (y @ y - y.sum() ** 2 / 5) / 2
    assert_follows(predict(run, "fit.run")["y[1]"], stats.t(10, y.sum() / 5, np.sqrt(scale / 5 * 6 / 5)))


@pytest.mark.parametrize(
    "text, transform",
    [
        ("(x - Mean(x)) / Sd(x)", lambda x, old: (x - old.mean()) / old.std(ddof=1)),
        ("x / Max(x)", lambda x, old: x / old.max()),
    ],
)
def test_new_rows_keep_the_summaries_of_the_fitted_data(run, text, transform):
    x, y = np.array([1.0, 2, 4, 7]), np.array([-2.0, -1, 1, 5])
    model = f"data x, y; b ~ Normal(0, 9); report m = b * ({text}); y ~ Normal(m, 1)"
    fit(run, model, x=list(x), y=list(y))
    old, new = transform(x, x), transform(30, x)
    variance = 1 / (old @ old + 1 / 9)
    draws = predict(run, "fit.run", x=[30, 50])
    assert_follows(draws["m[1]"], stats.norm(new * variance * (old @ y), abs(new) * variance**0.5))
    assert_follows(draws["y[1]"] - draws["m[1]"], stats.norm())
    assert predict(run, "fit.run", x=[30, 50], y=[0, 0]).equals(draws), "a test set's responses are not used"


@pytest.mark.parametrize(
    "mean",
    [
        "m = b * (x - Sum(x) / Length(x))",
        "T = Length(x); for t in 1:T { m[t] = b * t / T }",
        "X = Columns(x); for k in 1:1 { c[k] = Mean(X[:, k]) }; m = b * (x - c[1])",
    ],
)
def test_new_rows_that_change_the_fitted_model_are_not_trusted(run, mean):
    fit(run, f"data x, y; b ~ Normal(0, 9); {mean}; y ~ Normal(m, 1)", x=[1, 2, 4, 7], y=[-2, -1, 1, 5])
    done = run("mcmc-predict", "fit.run", "--set", "x=[30, 50]", "--json", status=3)
    assert "change the likelihood" in done.stderr and not json.loads(done.stdout)["trusted"]


def test_an_argument_with_the_name_of_a_column_is_not_that_column(run):
    model = "data x, y; fn Centre(x) = x - Mean(x); b ~ Normal(0, 1); y ~ Normal(b * Centre(x^2), 1)"
    fit(run, model, x=[1, 3], y=[-4, 4])
    assert_follows(predict(run, "fit.run", "--at", "b=1")["y[1]"], stats.norm(-4, 1))


@pytest.mark.parametrize(
    "levels",
    ["J = Max(g); a[1:J] ~ Normal(10, 4); m = a[g]", "a[1:Max(g)] ~ Normal(0, 1); c = 10 + 2a; m = c[g]"],
)
def test_known_groups_keep_their_parameters_and_new_ones_get_their_own(run, levels):
    fit(run, f"data y, g; {levels}; y ~ Normal(m, 1)", y=[0, 0, 20], g=['b "\\', 'b "\\', "c"])
    draws = predict(run, "fit.run", g=["c", "a", "a"])  # the new level sorts first
    assert list(draws) == ["a[3]", "y[1]", "y[2]", "y[3]"]
    assert_follows(draws["y[1]"], stats.norm(18, 1.8**0.5))
    assert_follows(draws["y[2]"], stats.norm(10, 5**0.5))
    assert_follows(draws["y[2]"] - draws["y[3]"], stats.norm(0, 2**0.5))


@pytest.mark.parametrize(
    "series",
    [
        "y[1] ~ Normal(0, 1); for t in 2:Length(y) { y[t] ~ Normal(y[t-1] + c, 1) }",
        "m[1] = 0; for t in 2:Length(y) { m[t] = y[t-1] + c }; y ~ Normal(m, 1)",
    ],
)
def test_a_series_goes_on_from_its_end(run, series):
    model = f"data y; c ~ Normal(0, 1); {series}"
    fit(run, model, y=[0, 3, 5, 8])
    assert_follows(predict(run, "fit.run", "--rows", 3)["y[3]"], stats.norm(8 + 3 * 2, (9 / 4 + 3) ** 0.5))


def test_a_forecast_starts_from_the_state_that_was_summed_out(run):
    model = """data y; T = Length(y); m ~ Normal(10, 0.01); z[1] ~ Bernoulli(0.5)
        for t in 2:T { z[t] ~ Bernoulli(0.05 + 0.85*z[t-1]) }
        y ~ Normal(m*z, 1)"""
    fit(run, model, y=[0, 0, 10])
    assert_follows(predict(run, "fit.run", "--rows", 1)["z[4]"], stats.bernoulli(0.9))


def test_a_response_that_is_computed_from_a_column(run):
    fit(run, "data y, x; z = Log(y); mu ~ Normal(0, 1); z ~ Normal(mu + x, 1)", y=[np.e**2], x=[0])
    assert_follows(predict(run, "fit.run", x=[5])["z[1]"], stats.norm(6, 1.5**0.5))


def test_fake_data_can_be_fitted(run, tmp_path):
    model = (
        'data y = "Height, cm", g; a[1:Max(g)] ~ Normal(0, 100); s ~ HalfNormal(5); y ~ Normal(a[g], sd=s)'
    )
    pd.DataFrame({"g": ['low, "very"', "high"] * 500}).to_csv(tmp_path / "design.csv", index=False)
    arguments = ("mcmc-predict", "-e", model, "--data", "design.csv", "--at", "a=[7,-7]", "--seed", 1)
    truth = run.json(*arguments, "--fake", "fake.csv")["parameters"]
    fake = pd.read_csv(tmp_path / "fake.csv")
    assert_follows(fake["Height, cm"] - np.where(fake.g == "high", 7, -7), stats.norm(0, truth["s"]))
    run(*arguments, "--fake", "fake.json")
    fits = [run.json("mcmc-run", "-e", model, "-d", f"fake.{kind}", "--seed", 1) for kind in ("csv", "json")]
    assert fits[0]["variables"] == fits[1]["variables"]
    assert fits[0]["variables"]["s"]["mean"] == pytest.approx(truth["s"], rel=0.1)
    assert "--overwrite" in run(*arguments, "--fake", "design.csv", status=1).stderr


def test_a_column_with_quotation_marks_in_its_name(run):
    fit(run, r'data y = "size (\")"; m ~ Normal(0, 1); y ~ Normal(m, 1)', **{'size (")': [1, 2]})
    run("mcmc-predict", "fit.run", "--fake", "fake.json")
    assert list(json.loads((run.folder / "fake.json").read_text())) == ['size (")']


def test_fake_labels_are_no_formulas(run):
    fit(run, "data y, g; a[1:3] ~ Normal(0, 1); y ~ Normal(a[g], 1)", y=[1, 2, 3], g=["=1", "b;=1", "c\t @x"])
    run("mcmc-predict", "fit.run", "--fake", "fake.csv")
    assert list(pd.read_csv(run.folder / "fake.csv").g) == ["'=1", "b;'=1", "c\t '@x"]


def test_columns_in_another_letter_case(run, tmp_path):
    model = "data x, y; b ~ Normal(0, 1); y ~ Normal(b*x, 1)"
    fit(run, model, X=[1, 2], Y=[2, 5])
    assert_follows(predict(run, "fit.run", x=[3])["y[1]"], stats.norm(6, 2.5**0.5))
    assert_follows(predict(run, "-e", model, "-d", "data.json")["y[2]"], stats.norm(0, 5**0.5))
    run("mcmc-predict", "fit.run", "--fake", "fake.csv")
    assert list(pd.read_csv(tmp_path / "fake.csv")["X"]) == [1, 2]


def test_what_cannot_be_predicted_is_refused(run):
    def refusal(*arguments):
        return run("mcmc-predict", *arguments, status=1).stderr

    model = "data x, y; a ~ Normal(0, 1); b ~ Normal(0, 1); y ~ Normal(a + b*x, 1)"
    fit(run, model, x=[1, 2], y=[1, 2])
    assert '"x"' in refusal("fit.run", "--rows", 1)
    assert "uses nothing" in refusal("fit.run", "--set", "w=[1]")
    assert "new rows" in refusal("fit.run", "--set", "x=[1,2,3]", "--set", "y=[1]")
    assert "numbers are expected" in refusal("fit.run", "--set", 'x=["a"]')
    assert "logprior" in refusal("-e", f"{model}; logprior -a^4", "-d", "data.json")
    assert "no ~" in refusal("-e", "data y; param a; y ~ Normal(a, 1)", "--rows", 2)
    run("mcmc-run", "-e", model, "-d", "data.json", "--keep", "a", "--seed", 1, "-o", "part.run")
    assert "left out b" in refusal("part.run")
