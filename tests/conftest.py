import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """One fresh build cache for the whole run, shared by pytest-xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "isagen-cache"
    os.environ["ISAGEN_CACHE"] = str(folder)
    return folder


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in its own process, in an empty folder."""

    def run(*arguments, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "isagen", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "200", **(env or {})},
            capture_output=True,
            text=True,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


def shared_folder(name, what):
    folder = ROOT.parent / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"{what} are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def reference():
    return shared_folder("reference", "the outside reference figures")


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    """`standin(**settings)` gives the environment of a scripted AMD GPU; see `standin.Script`."""
    from standin import Script, build, environment

    folder = tmp_path_factory.mktemp("standin")

    def scripted(too_old=False, **settings):
        rocm = folder / ("old-rocm" if too_old else "rocm")
        if not rocm.exists():
            build(rocm, too_old)
        return environment(rocm, Script(**settings))

    return scripted


@pytest.fixture
def use_standin(standin, monkeypatch):
    """Like `standin`, but puts the settings in this process's environment, where workers inherit them."""

    def use(**settings):
        for name, value in standin(**settings).items():
            monkeypatch.setenv(name, value)

    return use


@pytest.fixture(scope="session")
def compiled_kernels():
    return shared_folder("kernels", "the compiled Triton kernels")
