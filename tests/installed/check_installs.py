"""Each way of installing each package, outside the checkout.

These are slow, so `make test-install` runs them and `make test` does not. The git URL is that of the checkout, so
those two tests see what is committed.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import steadyrank as sr

ROOT = Path(__file__).resolve().parents[2]
PYTHON_AUDIT = """
import json, steadyrank as sr
audit = sr.audit(sr.example())
sr.write_report(audit.run, "report.html")
sr.rank(sr.example(), recipe="borda")
print(json.dumps({"engine": sr.__file__, "methods": list(audit.run.ranking["method"]), "reports": list(audit.reports)}))
"""
R_AUDIT = """
library(steadyrank)
audit <- sr_audit(sr_example())
engine <- jsonlite::unbox(reticulate::import("steadyrank")$`__file__`)
cat(jsonlite::toJSON(list(engine = engine, methods = audit$run$ranking$method, reports = summary(audit)$report)))
"""


def run(*command, cwd, **env):
    """The last line that a command prints, in an environment that points to no Python."""
    hints = ("RETICULATE_", "VIRTUAL_ENV", "PYTHONPATH", "STEADYRANK_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(hints)}
    done = subprocess.run(command, cwd=cwd, env=clean | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip().rpartition("\n")[2]


@pytest.fixture(scope="module")
def wanted():
    audit = sr.audit(sr.example())
    return {"methods": list(audit.run.ranking["method"]), "reports": list(audit.reports)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel is built from the sdist, as a release would be."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz")), "git": f"git+{ROOT.as_uri()}"}


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """It starts empty, so a dependency that is not declared is missed."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_installed_python_package_audits_the_example(source, built, venv, wanted, tmp_path):
    python = venv / "bin" / "python"
    run(python, "-m", "pip", "uninstall", "--yes", "steadyrank", cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-compile", built[source], cwd=tmp_path)
    found = json.loads(run(python, "-c", PYTHON_AUDIT, cwd=tmp_path))
    assert Path(found.pop("engine")).is_relative_to(venv)
    assert found == wanted
    assert run(venv / "bin" / "steadyrank", "--version", cwd=tmp_path).endswith(sr.__version__)


@pytest.fixture(scope="module")
def r_data(tmp_path_factory):
    """Where the R package keeps its own environment."""
    return tmp_path_factory.mktemp("r-data")


def install_r_package(source, r_bin, folder, env):
    if source == "git":
        options = 'subdir = "r-package", git = "external", dependencies = FALSE, upgrade = "never"'
        run(r_bin / "Rscript", "-e", f'remotes::install_git("{ROOT.as_uri()}", {options})', cwd=folder, **env)
        return
    package = ROOT / "r-package"
    if source == "tarball":
        run(r_bin / "R", "CMD", "build", "--no-build-vignettes", package, cwd=folder, **env)
        package = next(folder.glob("*.tar.gz"))
    run(r_bin / "R", "CMD", "INSTALL", package, cwd=folder, **env)


@pytest.mark.parametrize("source", ["tarball", "folder", "git"])
def test_the_installed_r_package_installs_its_engine_and_audits_the_example(source, r_data, wanted, tmp_path):
    r_bin, library = Path(os.environ["R_BIN"]), tmp_path / "library"
    library.mkdir()
    profile = ROOT / "scripts" / "offline.Rprofile"
    env = {"R_LIBS": str(library), "R_USER_DATA_DIR": str(r_data), "R_PROFILE_USER": str(profile)}
    install_r_package(source, r_bin, tmp_path, env | {"PATH": f"{r_bin}:{os.environ['PATH']}"})
    assert (library / "steadyrank" / "engine" / "pyproject.toml").is_file()
    assert not [path for path in library.rglob("*") if path.is_symlink() or path.name == "__pycache__"]
    # The dependencies stay from one test to the next; the engine must come from this package.
    for python in r_data.glob("R/steadyrank/*/bin/python"):
        run(python, "-m", "pip", "uninstall", "--yes", "steadyrank", cwd=tmp_path)
    path = f"{Path(sys.base_prefix) / 'bin'}:{os.defpath}"
    (tmp_path / "audit.R").write_text(R_AUDIT)
    found = json.loads(run(r_bin / "Rscript", "audit.R", cwd=tmp_path, PATH=path, **env))
    assert Path(found.pop("engine")).is_relative_to(r_data)
    assert found == wanted
