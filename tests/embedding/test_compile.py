"""The library that mcmc-compile writes, through the bare C interface."""

import ctypes
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hosts import BUILD, ROOT, output
from numpy.testing import assert_allclose

import funnel

COMPILE = BUILD / "bin/mcmc-compile"
TEXT = (
    "data y; s ~ Gamma(2, 3); b[1:2, 1:3] ~ Normal(0, 1); y ~ Normal(b[1, 2] + b[2, 1], sd=s); report t = 2 s"
)
POINT = np.linspace(-0.5, 0.7, 7)


class Library:
    def __init__(self, path, data=""):
        self.library = ctypes.CDLL(str(path))
        self.library.bs_model_construct.restype = ctypes.c_void_p
        self.library.bs_param_names.restype = self.library.bs_param_unc_names.restype = ctypes.c_char_p
        message = ctypes.c_char_p()
        self.model = ctypes.c_void_p(self.library.bs_model_construct(data.encode(), 1, ctypes.byref(message)))
        if not self.model:
            raise RuntimeError(message.value.decode())

    def call(self, name, *arguments):
        message = ctypes.c_char_p()
        passed = [item.ctypes if isinstance(item, np.ndarray) else item for item in arguments]
        if getattr(self.library, f"bs_{name}")(self.model, *passed, ctypes.byref(message)):
            raise RuntimeError(message.value.decode())

    def log_density_gradient(self, point, jacobian=True):
        logp, grad = np.empty(1), np.empty_like(point)
        self.call("log_density_gradient", True, jacobian, point, logp, grad)
        return logp[0], grad


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "model.so"
    output(COMPILE, "-e", TEXT, "--set", "y=[1, 2.5]", "-o", path)
    return path


@pytest.mark.parametrize("name", ["hierarchy", "factors", "missing", "hmm", "gaussian_process"])
def test_it_gives_the_values_of_the_jit(tmp_path, name):
    text, data = ROOT / f"models/{name}.dsl", ROOT / f"models/{name}.csv"
    output(
        COMPILE, text, "--data", data, "--vector-width", 2 if name == "hmm" else 8, "-o", tmp_path / "m.so"
    )
    model = funnel.Model.from_file(text, data)
    point = np.random.default_rng(1).normal(size=model.dimension)
    for got, wanted in zip(
        Library(tmp_path / "m.so").log_density_gradient(point), model.log_density_gradient(point), strict=True
    ):
        assert_allclose(got, wanted, rtol=1e-11)


def test_it_exports_bridgestan_alone_and_needs_only_the_c_library(path):
    names = output("nm", "--dynamic", "--defined-only", "--just-symbols", path).split()
    assert "bs_log_density" in names and all(name.startswith("bs_") for name in names)
    assert [line.split()[1] for line in output("objdump", "-p", path).splitlines() if "NEEDED" in line] == [
        "libm.so.6",
        "libc.so.6",
    ]


def test_values_are_column_major_and_named_as_stan_names_them(path):
    library, values, back = Library(path), np.empty(8), np.empty(7)
    assert (
        library.library.bs_param_names(library.model, True, True)
        == b"s,b.1.1,b.2.1,b.1.2,b.2.2,b.1.3,b.2.3,t"
    )
    assert library.library.bs_param_unc_names(library.model) == b"s,b.1.1,b.1.2,b.1.3,b.2.1,b.2.2,b.2.3"
    library.call("param_constrain", True, True, POINT, values, None)
    s, b = np.exp(POINT[0]), POINT[1:].reshape(2, 3)
    assert_allclose(values, [s, *b.T.flat, 2 * s])
    library.call("param_unconstrain", values, back)
    assert_allclose(back, POINT)
    back[:] = 0
    library.call("param_unconstrain_json", json.dumps({"s": s, "b": b.tolist()}).encode(), back)
    assert_allclose(back, POINT)
    with pytest.raises(RuntimeError, match="-0.6"):
        library.call("param_unconstrain", -values, back)


def test_the_jacobian_can_be_left_out(path):
    (logp, grad), (bare_logp, bare_grad) = (
        Library(path).log_density_gradient(POINT, flag) for flag in (True, False)
    )
    assert logp - bare_logp == pytest.approx(POINT[0])
    assert_allclose(grad - bare_grad, np.eye(7)[0], atol=1e-12)


def test_the_hessian(path):
    hessian = np.empty((7, 7))
    Library(path).call("log_density_hessian", True, True, POINT, np.empty(1), np.empty(7), hessian)
    reads = np.array([0, 1, 0, 1, 0, 0])
    assert_allclose(
        hessian[1:, 1:], -np.eye(6) - 2 * np.outer(reads, reads) / np.exp(2 * POINT[0]), atol=1e-8
    )


def test_threads_share_a_model(path):
    library, points = Library(path), np.random.default_rng(1).normal(size=(2000, 7))
    with ThreadPoolExecutor(8) as pool:
        shared = [logp for logp, _ in pool.map(library.log_density_gradient, points)]
    assert shared == [library.log_density_gradient(point)[0] for point in points]


def test_only_the_built_in_data_is_accepted(path, tmp_path):
    (tmp_path / "same.json").write_text('{"y": [1.0, 2.5]}')
    for same in ("{}", '{"N": 2, "y": [1, 2.5]}', str(tmp_path / "same.json")):
        assert (
            Library(path, same).log_density_gradient(POINT)[0] == Library(path).log_density_gradient(POINT)[0]
        )
    for other, message in {
        '{"y": [1, 2]}': "differs",
        '{"y": [1]}': "differs",
        '{"Y": [1, 2]}': "none",
        "{": "JSON",
    }.items():
        with pytest.raises(RuntimeError, match=message):
            Library(path, other)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["m.dsl"], 2, "with -o"),
        (["m.dsl", "-o", "m.dsl"], 1, "left alone"),
        (["m.dsl", "-o", "absent/m.so"], 1, "cannot write absent/m.so"),
        (["-e", "n ~ Poisson(3); x ~ Normal(n, 1)", "-o", "m.so"], 1, "n is discrete"),
    ],
)
def test_a_mistake_writes_nothing(tmp_path, arguments, status, message):
    (tmp_path / "m.dsl").write_text("x^2")
    done = subprocess.run([COMPILE, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status and message in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["x^2"]
