"""The Debian package and the wheel, outside the checkout, and the wheel among other users of LLVM."""

import sys

import pytest
from hosts import BUILD, FUNNEL, ROOT, expect_command_samples_funnel, output

SAMPLE = f"import funnel; fit = funnel.Model({FUNNEL!r}).sample(seed=1); assert abs(fit['v'].std() - 3) < 0.3"
NEIGHBOURS = {
    "numba": "import numba; assert numba.njit(lambda x: x * x + 1)(3.0) == 10",
    "jax": "import jax; assert jax.jit(jax.grad(lambda x: x * x))(3.0) == 6",
}


def environment(folder, *requirements):
    output(sys.executable, "-m", "venv", folder)
    output(folder / "bin/pip", "install", "-q", "--no-compile", *requirements)
    return folder / "bin"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return environment(
        tmp_path_factory.mktemp("venv"),
        max(BUILD.glob("funnel-*.whl")),
        "arviz",
        "bridgestan",
        "walnutpie",
        *NEIGHBOURS,
    )


def python(programs, *lines):
    return output(
        programs / "python", "-c", "\n".join([*lines, "print('done')"]), cwd=programs, JAX_PLATFORMS="cpu"
    )


def test_the_debian_package_samples(tmp_path):
    package = max(BUILD.glob("funnel_*.deb"))
    assert "libc6" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    expect_command_samples_funnel(tmp_path / "usr/bin/mcmc-run", tmp_path)


def test_the_wheel_carries_the_commands(programs, tmp_path):
    expect_command_samples_funnel(programs / "mcmc-run", tmp_path)
    (tmp_path / "link").symlink_to(programs / "mcmc-run")
    expect_command_samples_funnel(tmp_path / "link", tmp_path)


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_another_llvm_may_load_before_or_after(programs, neighbour):
    other = NEIGHBOURS[neighbour]
    assert python(programs, other, SAMPLE, other) == python(programs, SAMPLE, other, SAMPLE) == "done\n"


def test_arviz_gets_labels_statistics_and_the_same_diagnostics(programs):
    model, data = ROOT / "models/factors.dsl", ROOT / "models/factors.csv"
    assert (
        python(
            programs,
            f"import arviz, funnel; fit = funnel.Model.from_file('{model}', '{data}').sample(seed=1)",
            "draws = fit.to_arviz(); maris = draws.posterior['variety_mean'].sel(variety_mean_dim_0='Maris')",
            "assert (maris == fit['variety_mean[2]']).all()",
            "assert draws.sample_stats['diverging'].dtype == bool",
            "assert abs(float(arviz.ess(draws)['sigma']) / fit.summary['sigma'].ess_bulk - 1) < 0.02",
        )
        == "done\n"
    )


def test_bridgestan_gets_the_same_values_and_an_outside_sampler_the_posterior(programs, tmp_path):
    text = "data y; rate ~ Gamma(2, 1); y ~ Poisson(rate); b[1:2, 1:2] ~ Normal(0, 1); report twice = 2 rate"
    output(programs / "mcmc-compile", "-e", text, "--set", "y=[3, 5, 4, 6]", "-o", tmp_path / "model.so")
    script = f"""
import bridgestan, funnel, numpy as np, walnutpie
data, x = {{"y": [3, 5, 4, 6]}}, np.linspace(0, 1, 5)
model = bridgestan.StanModel("{tmp_path}/model.so", data)
logp, grad = funnel.Model("{text}", data).log_density_gradient(x)
np.testing.assert_allclose(np.hstack(model.log_density_gradient(x)), [logp, *grad], rtol=1e-13)
assert abs(model.param_initialize(model.new_rng(1), {{"rate": 3}})[0] - np.log(3)) < 1e-12
lengths = dict(min_warmup_iter=500, max_warmup_iter=500, min_sampling_iter=2000, max_sampling_iter=2000)
chains = walnutpie.walnuts_stan(model, seed=1, **lengths)
rate = np.concatenate([chain["rate"] for chain in chains])
np.testing.assert_allclose([rate.mean(), rate.std()], [4, 20**0.5 / 5], rtol=0.05)
"""
    assert python(programs, script).endswith("done\n")


def test_pip_installs_from_a_git_url(tmp_path):
    assert python(environment(tmp_path, f"git+file://{ROOT}"), SAMPLE) == "done\n"
