import os
import re
import shutil

import pytest
from hosts import BUILD, ROOT, expect_command_samples_funnel, output


def make(goal, stage):
    # The manual is made already, and other tests may be reading the build.
    output(
        "make",
        "-o",
        "manual",
        goal,
        f"BUILD={BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD}",
        f"DESTDIR={stage}",
        "PREFIX=/opt/funnel",
        cwd=ROOT,
    )
    return stage / "opt/funnel"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    yield make("install", stage)
    shutil.rmtree(stage)


def test_the_installed_command_samples(prefix, tmp_path):
    expect_command_samples_funnel(prefix / "bin/mcmc-run", tmp_path)


def test_the_installed_manual_has_what_it_links_to(prefix):
    for page in (prefix / "share/doc/funnel").rglob("*.md"):
        for path in re.findall(r"\]\(([\w./-]+)", page.read_text()):
            assert (page.parent / path).exists(), f"{page.name}: {path}"


def test_each_command_has_a_manual_page(prefix):
    for command in (prefix / "bin").iterdir():
        assert ".SH SYNOPSIS" in (prefix / f"share/man/man1/{command.name}.1").read_text()


@pytest.mark.parametrize("static", [False, True])
def test_a_c_host_built_with_pkg_config_samples(prefix, tmp_path, static):
    query = ["pkg-config", "--define-prefix", "--cflags", "--libs", *["--static"] * static, "funnel"]
    flags = output(*query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()
    flags = ["-l:libfunnel.a" if static and flag == "-lfunnel" else flag for flag in flags]
    output(
        "cc",
        "-std=c11",
        "-Wall",
        "-Werror",
        ROOT / "tools/examples/host.c",
        *flags,
        "-o",
        "host",
        cwd=tmp_path,
    )
    name, _, _, _, sd = output(tmp_path / "host", LD_LIBRARY_PATH="" if static else prefix / "lib").split()[
        :5
    ]
    assert name == "v" and float(sd) == pytest.approx(3, rel=0.1)
    (tmp_path / "host").unlink()


def test_cxx_sees_c_names(prefix, tmp_path):
    (tmp_path / "host.cpp").write_text(
        "#include <funnel.h>\nint main() { funnel_data_free(funnel_data_new()); }\n"
    )
    output("c++", "host.cpp", f"-I{prefix}/include", f"-L{prefix}/lib", "-lfunnel", cwd=tmp_path)
    assert output(tmp_path / "a.out", LD_LIBRARY_PATH=prefix / "lib") == ""


@pytest.mark.parametrize(
    ("library", "option"), [("libfunnel.so", "--dynamic"), ("libfunnel.a", "--extern-only")]
)
def test_only_the_public_names_are_exported(prefix, library, option):
    names = output("nm", option, "--defined-only", "--just-symbols", prefix / "lib" / library).split()
    assert "funnel_model_new" in names
    assert [name for name in names if not name.startswith("funnel")] == []


def test_uninstall_removes_every_file(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "opt/funnel", symlinks=True, copy_function=os.link)
    assert [path for path in make("uninstall", tmp_path).rglob("*") if not path.is_dir()] == []
