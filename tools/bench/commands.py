"""What each command and binding costs, on a small and a large input. No peer takes part."""

import csv
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.process import Failed, measure
from bench.report import number, table
from bench.samplers import NOT_TRUSTED, funnel_command

ROOT = Path(__file__).resolve().parents[2]
PREDICTORS = [f"x{k}" for k in range(1, 9)]

# Visits to clinics, with predictors that the model standardises.
CLINICS = f"""data visits, clinic, {", ".join(PREDICTORS)}
mu ~ Normal(0, sd=2); tau ~ HalfNormal(1); b[1:{len(PREDICTORS)}] ~ Normal(0, sd=1)
a[1:Max(clinic)] ~ Normal(mu, sd=tau)
eta = a[clinic] + {" + ".join(f"b[{k}]*({x} - Mean({x}))/Sd({x})" for k, x in enumerate(PREDICTORS, 1))}
visits ~ Poisson(log=eta)
"""
# Those priors allow counts in the billions, and the time to fit such data is a matter of luck.
MILD_CLINICS = CLINICS.replace("Normal(0, sd=1)", "Normal(0, sd=0.2)").replace("sd=2", "sd=0.5")
SIMULATOR = "data visits; m ~ Normal(0, 1); visits ~ Poisson(log=m); report average = Mean(visits)"
ENERGY = "u~Normal(0,1) + v~Normal(u,1) + w~Normal(0,Exp(u/2))"

PYTHON_START = "import funnel, numpy as np; model = funnel.Model.from_file('model.dsl', 'data.csv'); "
PYTHON_CALLS = {
    "import": "import funnel",
    "Model from a DataFrame": "import funnel, pandas\n"
    "funnel.Model.from_file('model.dsl', pandas.read_csv('data.csv'))",
    "sample": PYTHON_START + "print(model.sample(seed=1))",
    "gradient, 10,000 calls": PYTHON_START
    + "x = np.zeros(model.dimension); [model.gradient(x) for _ in range(10000)]",
    "pointwise, 1,000 points": PYTHON_START + "model.pointwise(np.zeros((1000, model.dimension)))",
    "simulate_prior": PYTHON_START + "model.simulate_prior(4000, seed=1)",
}
C_HOST = r"""
#include <funnel.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    funnel_error error;
    funnel_data *data = funnel_data_new();
    if (argc != 3 || funnel_data_read(data, "data.csv", &error)) return 1;
    funnel_model *model = funnel_model_new(argv[2], strlen(argv[2]), data, NULL, &error);
    if (!model) return 1;
    if (!strcmp(argv[1], "sample"))
        return !funnel_model_sample(model, &(funnel_sample_options){.seed = 1}, &error);
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error);
    size_t size = funnel_model_dimension(model);
    double *point = calloc(2 * size, sizeof *point);
    for (int i = 0; evaluator && i < 10000; i++) funnel_log_density_gradient(evaluator, point, point + size);
    return !evaluator;
}
"""


@dataclass(frozen=True)
class Size:
    rows: int
    groups: int
    iterations: int  # of FBM's chain, and draws of the long run


SIZES = {"small": Size(200, 8, 2000), "large": Size(20_000, 200, 1_000_000)}

Job = tuple[str, Sequence[object]]


def write_table(path: str, rows: int, groups: int) -> None:
    rng = np.random.default_rng(1)
    levels, clinic = rng.normal(1, 0.4, groups), np.arange(rows) % groups
    x = rng.normal(50, 10, (len(PREDICTORS), rows)).round(2)
    visits = rng.poisson(np.exp(levels[clinic] + 0.02 * (x[0] - x[1])))
    with open(path, "w", newline="") as file:
        cells = zip(visits, (f"clinic {k}" for k in clinic), *x, strict=True)
        csv.writer(file).writerows([["visits", "clinic", *PREDICTORS], *cells])


def command_jobs(size: Size) -> Iterator[Job]:
    """Each is a title, and the command's name and arguments. Later jobs read what earlier ones wrote."""
    model, seed = ["model.dsl", "--data", "data.csv"], ["--seed", 1]
    yield "mcmc-run --output", ["mcmc-run", *model, *seed, "--output", "fit.run"]
    yield "mcmc-check", ["mcmc-check", *model]
    yield (
        "mcmc-check --calibrate, 4 fits",
        [
            "mcmc-check",
            "-e",
            MILD_CLINICS,
            "--data",
            "data.csv",
            "--calibrate",
            "--repeats",
            4,
            "--draws",
            100,
        ],
    )
    yield "mcmc-summary", ["mcmc-summary", "fit.run"]
    yield "mcmc-summary --expect", ["mcmc-summary", "fit.run", "--expect", "b[1] > 0"]
    yield "mcmc-export", ["mcmc-export", "fit.run", "-o", "draws.csv"]
    yield "mcmc-report", ["mcmc-report", "fit.run", "-o", "report.html"]
    yield "mcmc-report --plot", ["mcmc-report", "fit.run", "--plot", "mu tau", "-o", "pair.png"]
    yield "mcmc-predict, 400 draws", ["mcmc-predict", "fit.run", *seed, "--draws", 400]
    yield "mcmc-predict, 20 new rows", ["mcmc-predict", "fit.run", *seed, "--data", "new.csv"]
    yield "mcmc-predict --fake", ["mcmc-predict", "fit.run", *seed, "--fake", "fake.csv"]
    yield "mcmc-compare --only loo", ["mcmc-compare", "fit.run", "--only", "loo"]
    yield "mcmc-evidence", ["mcmc-evidence", *model, *seed]
    yield "mcmc-compile", ["mcmc-compile", *model, "-o", "model.so"]
    yield "mcmc-draw", ["mcmc-draw", *model, *seed]
    yield "mcmc-approximate", ["mcmc-approximate", *model, *seed]
    yield "mcmc-approximate --method advi", ["mcmc-approximate", *model, *seed, "--method", "advi"]
    few = ["--simulations", 4000, "--draws", 200]
    yield "mcmc-abc, 4,000 simulations", ["mcmc-abc", "-e", SIMULATOR, "--data", "data.csv", *seed, *few]
    long = ["--draws", size.iterations // 4, "--output", "long.run"]
    yield "long run: mcmc-run", ["mcmc-run", "-e", ENERGY, *seed, *long]
    yield "long run: mcmc-summary", ["mcmc-summary", "long.run"]
    yield "long run: mcmc-export", ["mcmc-export", "long.run", "-o", "long.csv"]
    yield "long run: mcmc-report", ["mcmc-report", "long.run", "-o", "long.html"]
    for line in (
        ["dist-spec", "log", ENERGY],
        ["mc-spec", "log", "metropolis", 1],
        ["dist-mc", "log", size.iterations],
        ["dist-tbl", "tuvwE", "log"],
        ["dist-plt", "t", "u", "log"],
        ["dist-hist", "u", -3, 3, 20, "log"],
        ["dist-est", "u^2", "log"],
        ["dist-display", "log"],
    ):
        yield str(line[0]), line
    measure([funnel_command("dist-spec"), "cases", "w~Normal(0,1)", "Poisson(t,Exp(w*i/50))"])
    yield "data-spec", ["data-spec", "cases", 1, 1, "/", "data.csv@2:,3", "data.csv@2:,1"]


def jobs(size: Size, host: Path) -> Iterator[Job]:
    for title, (name, *arguments) in command_jobs(size):
        yield title, [funnel_command(str(name)), *arguments]
    package = f"PYTHONPATH={funnel_command('').parent / 'python'}"
    for title, script in PYTHON_CALLS.items():
        yield f"Python: {title}", ["env", package, "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", script]
    yield "C: sample", [host, "sample", CLINICS]
    yield "C: gradient, 10,000 calls", [host, "gradient", CLINICS]


def build_host(folder: Path) -> Path:
    library = funnel_command("").parent / "lib"
    (folder / "host.c").write_text(C_HOST)
    flags = [f"-I{ROOT}/runtime/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lfunnel"]
    measure(["cc", "-O2", folder / "host.c", *flags, "-o", folder / "host"])
    return folder / "host"


def cost_cells(line: Sequence[object]) -> list[str]:
    """GNU time starts the job, because a process's peak memory is at least that of its parent."""
    try:
        cost = measure(["time", "--quiet", "--format=%M", "--output=peak", *line], (0, NOT_TRUSTED))
    except Failed as error:
        print(error, file=sys.stderr)
        return ["failed", "-"]
    return [number(1e3 * cost.cpu), number(int(Path("peak").read_text()) * 1024 / 1e6)]


def tables(chosen: Callable[[str], bool]) -> str:
    """The cases are the sizes."""
    sizes = {name: size for name, size in SIZES.items() if chosen(name)}
    os.environ["FUNNEL_BUILD"] = str(funnel_command("").parent)
    lines: dict[str, list[str]] = {}
    for size in sizes.values():
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            Path("model.dsl").write_text(CLINICS)
            write_table("data.csv", size.rows, size.groups)
            write_table("new.csv", 20, 20)
            for title, line in jobs(size, build_host(Path(scratch))):
                lines.setdefault(title, [title]).extend(cost_cells(line))
    header = ["job", *(f"{name}, {unit}" for name in sizes for unit in ("CPU ms", "peak MB"))]
    legend = " ".join(
        f"The {name} input has {size.rows:,} rows in {size.groups} groups, and {size.iterations:,} draws"
        " for the long run and FBM's chain."
        for name, size in sizes.items()
    )
    return f"{table(header, lines.values())}\n\n{legend}" if sizes else ""
