"""mcmc-report and mcmc-run --report."""

import csv
import struct
import subprocess
import zlib
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT, Commands

FUNNEL = "v ~ Normal(0, 3^2); x ~ Normal(0, Exp(v))"
GROUPS = "data y, g; s ~ HalfNormal(2); a[1:Max(g)] ~ Normal(0, sd=3); y ~ Normal(a[g], sd=s)"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.texts, self.addresses = set(), {}, [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.addresses += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag == "img":
            text = unquote(attributes["src"].removeprefix("data:image/svg+xml,"))
            self.pictures[attributes["alt"]] = ElementTree.fromstring(text)

    def handle_data(self, text):
        self.texts.append(text.strip())


def pixels(path):
    """Rows x columns x RGB, of a PNG file as Cairo writes it."""
    data, at, packed = path.read_bytes(), 8, b""
    width, height, depth, kind = struct.unpack(">IIBB", data[16:26])
    assert (depth, kind) == (8, 2)
    while at < len(data):
        size, name = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    lines = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1).astype(int)
    filters, residuals = lines[:, 0], lines[:, 1:].reshape(height, width, 3)
    image = np.zeros((height + 1, width + 1, 3), int)
    for diagonal in range(height + width - 1):  # each pixel needs those to its left and above
        i = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        j = diagonal - i
        near = np.stack([image[i + 1, j], image[i, j + 1], image[i, j]])
        paeth = np.choose(abs(near[0] + near[1] - near[2] - near).argmin(0), near)
        guess = np.choose(filters[i, None], [0, near[0], near[1], (near[0] + near[1]) // 2, paeth])
        image[i + 1, j + 1] = (residuals[i, j] + guess) % 256
    return image[1:, 1:]


@pytest.fixture(scope="module")
def funnel_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    Commands(folder)("mcmc-run", "-e", FUNNEL, "--seed", 1, "-o", "fit.run")
    return folder / "fit.run"


def test_a_report_has_every_section_and_needs_no_other_file(run, tmp_path):
    model = ROOT / "models" / "hierarchy"
    result = run.json(
        "mcmc-run",
        f"{model}.dsl",
        "--data",
        f"{model}.csv",
        "--seed",
        1,
        "-o",
        "fit.run",
        "--report",
        "a.html",
    )
    run("mcmc-report", "fit.run", "-o", "b.html")
    page = Page(tmp_path / "b.html")
    assert page.texts == Page(tmp_path / "a.html").texts
    assert page.texts.index("Trusted.") < page.texts.index("Model")
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    assert {"The model's graph", "level", "score", "The energy and its changes"} < page.pictures.keys()
    assert len(page.pictures) == 6
    shown = float(page.texts[page.texts.index("tau") + 1])
    assert shown == pytest.approx(result["variables"]["tau"]["mean"], abs=0.01)
    titles = {node.text for node in page.pictures["The model's graph"].iter() if node.tag.endswith("title")}
    assert {"mu->level", "level->score", "sigma->score"} < titles and "mu->score" not in titles


def test_labels_stay_text(run, tmp_path):
    labels = ["<script>alert(1)</script>", "\"'><img src=x>", "&amp; <b>%s</b>", "北海道 Åland", "x" * 500]
    with open(tmp_path / "d.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("y", "g"), *((i % 3, labels[i % 5]) for i in range(30))])
    (tmp_path / "<i>.dsl").write_text(f"# </pre><script>\n{GROUPS}")
    run("mcmc-run", "<i>.dsl", "--data", "d.csv", "--seed", 1, "--report", "r.html")
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "b", "i"} and "x" not in page.addresses
    assert {f"a[{label}]" for label in labels} < set(page.texts)


def test_a_failed_run_leads_with_its_problems_and_marks_its_divergences(run, tmp_path):
    options = ("--sampler", "nuts 0.7", "--seed", 2, "-o", "fit.run")
    problems = run.json("mcmc-run", "-e", FUNNEL, *options, status=3)["problems"]
    run("mcmc-report", "fit.run", "-o", "r.html", status=3)
    texts = Page(tmp_path / "r.html").texts
    assert all(texts.index(problem) < texts.index("Model") for problem in problems)
    run("mcmc-report", "fit.run", "--plot", "x v", "-o", "p.png", status=3)
    image = pixels(tmp_path / "p.png")[60:]
    rows = np.nonzero(image[..., 0] > image[..., 2] + 100)[0]
    assert len(rows) > 100 and np.median(rows) > len(image) / 2, "the divergences lie in the neck"


def test_the_funnel_looks_like_one(run, tmp_path, funnel_run):
    run("mcmc-report", funnel_run, "--plot", "x v", "-o", "p.png")
    image = pixels(tmp_path / "p.png")
    rows, columns = np.nonzero(image[..., 2] > image[..., 0] + 30)
    mouth, body, neck = (columns[part].std() for part in np.array_split(np.argsort(rows), 3))
    assert mouth > 2 * body > 4 * neck


@pytest.mark.parametrize(
    "kind", ["auto", "density", "trace", "ranks", "intervals", "pairs", "energy", "graph"]
)
def test_each_kind_of_plot_is_an_svg_file(run, tmp_path, funnel_run, kind):
    run("mcmc-report", funnel_run, "--plot", "v, x", "--kind", kind, "-o", "p.svg")
    assert sum(node.tag.endswith("path") for node in ElementTree.parse(tmp_path / "p.svg").iter()) > 0


def test_odd_values_and_thousands_of_them(run, tmp_path):
    model = """x[1:3000] ~ Normal(0, 1); k ~ Poisson(3)
        report fixed = 2 + 0*x[1]; report tiny = 1e-300*x[1]; report vast = 5e307*Tanh(x[1])
        report broken = Log(x[1]); report narrow = 1 + 1e-15*x[1]"""
    run("mcmc-run", "-e", model, "--seed", 1, "--chains", 2, "--draws", 5, "--report", "r.html", status=3)
    assert "x[3000]" in Page(tmp_path / "r.html").texts
    assert (tmp_path / "r.html").stat().st_size < 1.5e6


def test_mistakes_are_named_and_no_file_is_lost(run, tmp_path, funnel_run):
    (tmp_path / "mine.html").write_text("notes")
    assert "left alone" in run("mcmc-report", funnel_run, "-o", "mine.html", status=1).stderr
    assert not run("mcmc-run", "-e", FUNNEL, "--report", "mine.html", status=1).stdout
    assert (tmp_path / "mine.html").read_text() == "notes"
    assert "no variable w" in run("mcmc-report", funnel_run, "--plot", "v w", "-o", "p.svg", status=1).stderr
    assert "no data" in run("mcmc-report", funnel_run, "--kind", "predictive", "-o", "p.svg", status=1).stderr
    assert ".png" in run("mcmc-report", funnel_run, "--plot", "v", "-o", "p.pdf", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.html"]


def test_a_plain_run_loads_no_drawing_library(run):
    needed = subprocess.run(["ldd", *run.line("mcmc-run")], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in needed and not any(name in needed for name in ("cairo", "pango", "gvc", "mpi"))


def test_the_trace_of_a_long_run_holds_its_extremes(run, tmp_path):
    model = "x ~ Normal(0, 1); report wild = 1 / x"
    run("mcmc-run", "-e", model, "--draws", 100000, "--seed", 1, "-o", "long.run")
    run("mcmc-report", "long.run", "--plot", "wild", "--kind", "trace", "-o", "trace.svg")
    paths = ElementTree.parse(tmp_path / "trace.svg").findall(".//{*}path[@d]")
    traces = [path.get("d").split() for path in paths if path.get("d").count("L") > 20]
    heights = [float(word) for trace in traces for word in trace[2::3]]
    top, bottom = 46, 208
    assert len(traces) == 4 and top < min(heights) < top + 10 and bottom - 10 < max(heights) < bottom
