"""The kernel's tests again, in the modes that catch what compiled code lets pass."""

import os
import subprocess
import sys

import pytest

from helpers import ROOT

KERNEL_TESTS = [f"tests/env/test_{name}.py" for name in ("game", "environments", "scoring")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "selection"),
    [
        (
            "NUMBA_BOUNDSCHECK",
            [*KERNEL_TESTS, "tests/baselines/test_baselines.py", "-m", "not threads"],
        ),
        ("NUMBA_DISABLE_JIT", [*KERNEL_TESTS, "-m", "not threads and not many_games"]),
    ],
)
def test_kernel(mode, selection):
    command = [sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", *selection]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {mode: "1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:]


def test_the_cache_notices_callees_bounds_checks_and_unwritable_folders(tmp_path):
    package = tmp_path / "cribbage_probe"
    package.mkdir()
    (package / "__init__.py").touch()
    head = "from cribbage_env.kernel.jit import compiled\n"
    (package / "outer.py").write_text(
        f"{head}from cribbage_probe.inner import at\n@compiled\ndef read(a): return a[at()]\n"
    )
    code = "import numpy, cribbage_probe.outer as o; print(o.read(numpy.arange(9)[:2]))"

    def run(index, **env):
        (package / "inner.py").write_text(f"{head}@compiled\ndef at(): return {index}\n")
        command, env = [sys.executable, "-B", "-c", code], os.environ | env
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout.strip(), done.stderr

    assert "compiling" in run(1)[1]
    assert run(1) == ("1", "")
    assert run(5)[0] == "5"
    assert "IndexError" in run(5, NUMBA_BOUNDSCHECK="1")[1]
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": os.devnull,
    }
    out, err = run(1, **nowhere)
    assert out == "1"
    assert "writable folder" in err
