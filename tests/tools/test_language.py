"""What models mean, against densities written out here."""

import itertools
import json
from math import cosh, erf, exp, inf, lgamma, log, pi, sqrt

import pytest


def normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - log(sd) - log(2 * pi) / 2


def poisson(k, mean):
    return k * log(mean) - mean - lgamma(k + 1)


def phi(z):
    return (1 + erf(z / sqrt(2))) / 2


def log_sum(values):
    return log(sum(map(exp, values)))


Y = [0.3, 2.1, -0.4, 1.7, 0.9]
COUNTS = [4, 5, 1, 0, 1]
STAY = [[0.9, 0.1], [0.3, 0.7]]


def hidden_chain(mu):
    return log_sum(
        log(0.5)
        + sum(log(STAY[a][b]) for a, b in itertools.pairwise(z))
        + sum(normal(y, mu[k], 1) for y, k in zip(Y, z, strict=True))
        for z in itertools.product(range(2), repeat=len(Y))
    )


def ring_of_labels(b):
    return log_sum(
        sum(log(0.5) + normal(Y[i], z[i], 1) + b * (z[i] == z[i - 1]) for i in range(5))
        for z in itertools.product(range(2), repeat=5)
    )


def garch(a):
    h, total = 1, 0
    for y in Y:
        total += normal(y, 0, sqrt(h))
        h = 0.1 + a * y**2 + 0.5 * h
    return total


# name: (model, point, log density)
CASES = {
    "precedence": ("param x; loglik -x^2 + 1/2x + 2^-1^2 + Exp x^2", {"x": 0.5}, -0.25 + 0.25 + 0.5 + exp(1)),
    "used above its prior": (
        "a ~ Normal(b[2], 1); b[1:2] ~ Normal(0, 4)",
        {"a": 1, "b": [0, 3]},
        normal(1, 3, 1) + normal(0, 0, 2) + normal(3, 0, 2),
    ),
    "zero factor": ("param x; loglik Theta(x)*Log(x) + 0*Log(0) + (x > 0)*x*Sqrt(x) + x", {"x": -2}, -2),
    "untaken arm": (
        "param x; loglik If(x > 0, Sqrt(x), Cosh x) + If(x < -5, Exp(-1000*x), 0)",
        {"x": -2},
        cosh(2),
    ),
    "outside the support": ("s ~ Gamma(2, 1)", {"s": -1}, -inf),
    "invalid argument": ("param s; data y; y ~ Normal(0, sd=s)", {"s": -1}, -inf),
    "truncation": ("x ~ Normal(1, 4) in (0, 3)", {"x": 2}, normal(2, 1, 2) - log(phi(1) - phi(-0.5))),
    "discrete truncation": (
        "data k; param m; k[1:3] ~ Poisson(m) in (1, Inf)",
        {"m": 2},
        sum(poisson(k, 2) - log(1 - exp(-2)) for k in COUNTS[:3]),
    ),
    "recurrence": (
        "data y; param a; h[1] = 1; for t in 1:Length(y) { y[t] ~ Normal(0, h[t]); "
        "h[t+1] = 0.1 + a*y[t]^2 + 0.5*h[t] }",
        {"a": 0.2},
        garch(0.2),
    ),
    "growing slice": (
        "data y; param a; for t in 1:5 { loglik a * Sum(y[1:t-1]) }",
        {"a": 2},
        2 * sum(sum(Y[:t]) for t in range(5)),
    ),
    "local in both branches": (
        "data y; param a; for i in 1:5 { if y[i] > 1 { m = a } else { m = -a }\n y[i] ~ Normal(m, 1) }",
        {"a": 1},
        sum(normal(y, 1 if y > 1 else -1, 1) for y in Y),
    ),
    "guarded index": (
        "data y; param a; for t in 1:5 { y[t] ~ Normal(If(t > 1, a*y[t-1], 0), 1) }",
        {"a": 0.5},
        sum(normal(y, 0.5 * before, 1) for y, before in zip(Y, [0, *Y[:-1]], strict=True)),
    ),
    "data defined by a loop": (
        "data k; param a; n[1] = 1; for i in 2:5 { n[i] = n[i-1] + k[i] }\nfor j in 1:n[5] { loglik a*j }",
        {"a": 1},
        sum(range(1, 9)),
    ),
    "function": ("param x; c = 3; fn F(a, b) = a*b + c; loglik F(x, Vector(1, 2))", {"x": 2}, 12),
    "matrices": (
        "param a; M = Vector(Vector(a, 1), Vector(1, 3)); "
        "loglik LogDet(M) + Solve(M, Vector(1, 0))[1] + Cholesky(M)[2, 2]"
        " + Sum(Transpose(Columns(1, Vector(2, 5))) @ Vector(1, a))",
        {"a": 2},
        log(5) + 0.6 + sqrt(2.5) + 15,
    ),
    "array functions": (
        "data y; param a; loglik Prod(a + y) + CumSum(a*y)[4] + Max(a*y) + Min(y, a)[2] + LogSumExp(a*y)",
        {"a": 2},
        2.3 * 4.1 * 1.6 * 3.7 * 2.9 + 7.4 + 4.2 + 2 + log_sum(2 * y for y in Y),
    ),
    "missing cell": (
        "data m; param a; for t in 2:3 { m[t] ~ Normal(a*m[t-1], 1) }",
        {"a": 0.5, "m": [4]},
        normal(4, 0.5, 1) + normal(3, 2, 1),
    ),
    "unused missing cell": ("data m; param a; m[3] ~ Normal(a, 1)", {"a": 0}, normal(3, 0, 1)),
    "mixture": (
        "data y; param mu[2]; for i in 1:5 { z[i] ~ Categorical(Vector(0.3, 0.7)); "
        "y[i] ~ Normal(mu[z[i]], 1) }",
        {"mu": [0, 2]},
        sum(log_sum([log(0.3) + normal(y, 0, 1), log(0.7) + normal(y, 2, 1)]) for y in Y),
    ),
    "change point": (
        "data k; param a, b; c ~ DiscreteUniform(1, 5); for t in 1:5 { k[t] ~ Poisson(If(t < c, a, b)) }",
        {"a": 4, "b": 1},
        log_sum(
            log(0.2) + sum(poisson(k, 4 if t + 1 < c else 1) for t, k in enumerate(COUNTS))
            for c in range(1, 6)
        ),
    ),
    "zero inflation": (
        "data k; param m; z[1:5] ~ Bernoulli(0.8); k ~ Poisson(z*m)",
        {"m": 2},
        sum(log(0.8 * exp(poisson(k, 2)) + 0.2 * (k == 0)) for k in COUNTS),
    ),
    "hidden chain": (
        "data y; param mu[2]; A = Vector(Vector(0.9, 0.1), Vector(0.3, 0.7)); "
        "z[1] ~ Categorical(Vector(0.5, 0.5))\n"
        "for t in 2:5 { z[t] ~ Categorical(A[z[t-1]]) }\ny ~ Normal(mu[z], 1)",
        {"mu": [0, 2]},
        hidden_chain([0, 2]),
    ),
    "loop of labels": (
        "data y; param b; z[1:5] ~ Bernoulli(0.5); y ~ Normal(z, 1); "
        "logprior b * (z == Concat(z[5], z[1:4]))",
        {"b": 0.7},
        ring_of_labels(0.7),
    ),
    "repeated rows": (
        "param a[3]; for i in 1:200 { k = Mod(i, 2); k ~ Bernoulli(logit=a[Mod(i, 3) + 1] * Mod(i, 7)) }",
        {"a": [0.1, -0.2, 0.3]},
        -sum(log(1 + exp((1 - i % 2 * 2) * [0.1, -0.2, 0.3][i % 3] * (i % 7))) for i in range(1, 201)),
    ),
    "few groups": (
        "param a[3]; for i in 1:200 { k = Mod(i, 5); k ~ Poisson(log=a[Mod(i, 3) + 1] * i / 100) }",
        {"a": [0.1, -0.2, 0.3]},
        sum(poisson(i % 5, exp([0.1, -0.2, 0.3][i % 3] * i / 100)) for i in range(1, 201)),
    ),
    "empty arrays": (
        "param a; x[1:0] ~ Normal(0, 1); for i in 1:0 { loglik 1 }\nloglik a + Sum(x)",
        {"a": 1, "x": []},
        1,
    ),
    "a long sum": ("param x; loglik (x" + "".join(f" - {k}*x + 1" for k in range(40)) + ")", {"x": 2}, -1518),
    "a distribution as an energy": (
        "data y; param a; Normal(y, a, 1) + 2*Normal(a, 0, 4)",
        {"a": 0.5},
        sum(normal(y, 0.5, 1) for y in Y) + 2 * normal(0.5, 0, 2),
    ),
    "a cell missing within a vector": (
        "data m; m ~ MultiNormal(Vector(0, 1, 2), Diag(Vector(1, 4, 9)))",
        {"m[2]": 2},
        normal(1, 0, 1) + normal(2, 1, 2) + normal(3, 2, 3),
    ),
    "labels of two columns": ("data left; data right; param a; loglik a * (left == right)", {"a": 3}, 3),
    "a matrix for each group": (
        "param s[2]; g = Vector(2, 2, 1, 1, 1); for i in 1:5 { loglik LogDet(Identity(5) * s[g[i]] + 1) }",
        {"s": [2, 3]},
        3 * log(2**4 * 7) + 2 * log(3**4 * 8),
    ),
}


def data_options(model):
    arrays = {"y": Y, "k": COUNTS, "m": [1, None, 3], "left": ["b", "c", "c"], "right": ["a", "b", "c"]}
    return [
        part
        for name, values in arrays.items()
        if f"data {name}" in model
        for part in ("--set", f"{name}={json.dumps(values)}")
    ]


@pytest.mark.parametrize("engine", ["jit", "interp"])
@pytest.mark.parametrize("name", CASES)
def test_log_density(run, tmp_path, name, engine):
    model, point, expected = CASES[name]
    (tmp_path / "point.json").write_text(json.dumps(point))
    done = run(
        "mcmc-check",
        "-e",
        model,
        *data_options(model),
        "--at",
        tmp_path / "point.json",
        "--engine",
        engine,
        "--json",
    )
    result = json.loads(done.stdout)
    assert float(result["log_density"]) == pytest.approx(expected, rel=1e-12)
    assert expected == -inf or "NaN" not in json.dumps(result["gradient"])


TABLE = "y,x,g\n1.5,1,a\n2.5,2,b\nNA,3,a\n0.5,4,c\n"

# The model, and parts of its message.
MISTAKES = [
    ("mu ~ Normal(0, 1); b ~ Normal(nu, 1)", ["1:31", "`nu` is not defined", "`mu`"]),
    ("w0i0", ["--fbm", "write `*`"]),
    ("sigma ~ HalfNormal(1); b ~ Normal(0, sigma)", ["variance", "sd=sigma", "prec=sigma"]),
    ("a ~ Normal(0, -1)", ["`var`", "positive", "-1"]),
    ("a ~ Normal(0, 1); b ~ Normal(0, sd=-Abs(a))", ["`sd`", "positive"]),
    ("a ~ Normal(0, scale=1)", ["no argument `scale`", "`sd=`"]),
    ("a ~ Normal(0, 1); a ~ Normal(1, 1)", ["`a` has two priors"]),
    ("a[2] ~ Normal(0, 1)", ["`a[1]` has no prior"]),
    ("a ~ Normal(0, 1); b = 2*a; b ~ Normal(0, 1)", ["defined from unknowns"]),
    ("a ~ Normal(0, 1); Log a ~ Normal(0, 1)", ["whole term"]),
    ("v[1] = 0; v[2:3] ~ Normal(0, 1)", ["Concat(0, free)"]),
    ("param a; for t in 1:5 { h[t] = h[t-1] + a }", ["index 0", "at t = 1", "count from 1"]),
    ("param a; h[1] = a; h[2] = h[3]; h[3] = 1", ["`h[3]` is used before"]),
    ("param a; h[1:2] = a; h[2] = 1", ["`h[2]` is defined twice"]),
    ("param t[3]; loglik t(1)", ["`t` is an array"]),
    ("param m[2, 2]; i = Vector(1, 2); loglik m[i, i]", ["pairs or a grid"]),
    ("param a; if a > 0 { loglik 1 }", ["known from the data", "If(c, a, b)"]),
    ("param m[2]; k ~ DiscreteUniform(1, 3); loglik m[k]", ["index 3 is out of range"]),
    ("param a in (0, b); param b in (0, a)", ["bound"]),
    ("param x[1e12]", ["limit"]),
    ("param a; for i in 1:1e15 { loglik a }", ["limit"]),
    ("f ~ MultiNormal(0, Identity(1e6))", ["limit"]),
    ("data x; a[1:3] ~ Normal(0, 1); x ~ Normal(a, 1)", ["[4]", "[3]"]),
    ("data x; a[1:3] ~ Normal(0, 1); x ~ Normal(a[x], 1)", ["index 4", "1 to 3", 'line 5, column "x"']),
    ("data x; p ~ Beta(1, 1); x ~ Bernoulli(p)", ["`x` is 2", "outside the support", "line 3"]),
    ("data x, y; param b; x ~ Normal(b*y, 1)", ["`y` is missing", 'line 4, column "y"']),
    ("data x, y; param b; x ~ Normal(b*Mean(y), 1)", ["`y` is missing", "line 4"]),
    ("data x, g; param b; x ~ Normal(b*g, 1)", ['"a" is no number', "line 2"]),
    ('data x, g; param b; x ~ Normal(b*(g == "d"), 1)', ['no cell "d"']),
    ('data g, h = "g" levels ("c", "b", "a"); param a[3]; loglik a[g] - a[h]', ["both index `a`", "levels"]),
    ("data g; param c[2] ordered; g ~ OrderedLogistic(0, c)", ["levels"]),
    ("data y; x ~ Normal(0, 1)", ["holds `x`", "`data x`"]),
    ("data xx", ["no `xx`", "`x`"]),
]


@pytest.mark.parametrize("model, parts", MISTAKES)
def test_a_mistake_is_named(run, tmp_path, model, parts):
    (tmp_path / "d.csv").write_text(TABLE)
    done = run(
        "mcmc-check", "-e", model, *(["--data", tmp_path / "d.csv"] if "data" in model else []), status=1
    )
    assert [part for part in parts if part not in done.stderr] == [], done.stderr


def test_a_header_may_be_in_another_letter_case(run, tmp_path):
    model = "data dose; param a; dose ~ Normal(a, 1)"
    (tmp_path / "one.csv").write_text("DOSE,x\n2,0\n")
    (tmp_path / "two.csv").write_text("DOSE,Dose\n2,0\n")
    result = run.json("mcmc-check", "-e", model, "--data", "one.csv", "--at", "a=0")
    assert result["log_density"] == pytest.approx(normal(2, 0, 1))
    assert "`DOSE` or `Dose`" in run("mcmc-check", "-e", model, "--data", "two.csv", status=1).stderr


@pytest.mark.parametrize("width", [2, 4, 8])
@pytest.mark.parametrize("rows, repeats", [(805, 1), (811, 1), (816, 1), (20001, 1), (49, 400)])
def test_long_loops_agree_with_the_plain_interpreter(run, rows, repeats, width):
    """These run in stages, and their running products pass the range of a double."""
    model = (
        f"param a[17], b[{repeats}]; for j in 1:{repeats} {{ for i in 1:{rows} {{ k = Mod(i, 2)\n"
        "k ~ Bernoulli(logit=(a[Mod(i, 17) + 1] + b[j] * Sin(i)) / 100) } }"
    )
    assert run.json("mcmc-check", "-e", model, "--points", 2, "--vector-width", width)["jit_error"] < 1e-9
