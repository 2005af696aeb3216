import os
import subprocess
import sys

import pytest

RUN = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
from cribbage_probe.score import fifteen
print(fifteen())
"""


@pytest.mark.slow
def test_a_failed_write_does_not_bring_old_code_back(tmp_path):
    pytest.importorskip("resource")
    package, cache = tmp_path / "cribbage_probe", tmp_path / "cache"
    package.mkdir()
    (package / "__init__.py").touch()
    env = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(cache),
    }

    def run(points, largest_file=2**30):
        source = "from cribbage_env.kernel.jit import compiled\n@compiled\ndef fifteen(): return "
        (package / "score.py").write_text(f"{source}{points}\n")
        command = [sys.executable, "-B", "-c", RUN, str(largest_file)]
        return int(subprocess.check_output(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE))

    assert run(2) == 2
    (code,) = cache.rglob("*.nbc")
    assert run(3, largest_file=code.stat().st_size // 2) == 3
    assert run(3) == 3
