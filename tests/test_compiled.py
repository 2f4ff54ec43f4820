import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from deap_cmgp import compiled

NOBODY = 65534
SOURCES = {
    "__init__.py": "",
    "part/__init__.py": "",
    "part/constants.py": "LIMIT = 1\n",
    "part/unrelated.py": "",
    "part/inner.py": (
        "from deap_cmgp.compiled import inlined\n"
        "from deap_cmgp.part import constants\n"
        "@inlined\ndef limit(): return constants.LIMIT\n"
    ),
    "part/outer.py": (
        "from deap_cmgp.compiled import kernel\n"
        "from deap_cmgp.part.inner import limit\n"
        "@kernel\ndef tenfold(): return 10 * limit()\n"
    ),
}
CALL = """
from deap_cmgp.compiled import on_compile
from deap_cmgp.part.outer import tenfold
with on_compile(lambda: print("caching")):
    print(tenfold())
"""
# The interpreter's own files may be unreadable to the other account, so they are loaded first.
AS_NOBODY = f"""
import multiprocessing, os, numba
numba.njit(forceinline=True)(lambda: 2 * 3)()
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
"""
needs_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="needs root, to change account"
)


@pytest.fixture
def package():
    """A small installation with the real `compiled.py`, which any account can read."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "deap_cmgp")
        (root / "part").mkdir(parents=True)
        for name, source in SOURCES.items():
            (root / name).write_text(source)
        shutil.copy(compiled.__file__, root)
        for path in [root.parent, root, *root.rglob("*")]:
            path.chmod(0o755)
        yield root


def call(package, first=""):
    environment = os.environ | {"HOME": str(package), "XDG_CACHE_HOME": str(package)}
    environment.pop("NUMBA_CACHE_DIR", None)
    done = subprocess.run(
        [sys.executable, "-B", "-c", first + CALL],
        cwd=package.parent,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr.splitlines()


def test_a_kernel_is_compiled_again_only_when_a_source_that_it_uses_changes(package):
    cache = package / "part/__pycache__"
    assert call(package) == (["caching", "10"], [])
    files = len(list(cache.iterdir()))

    (package / "part/unrelated.py").write_text("LIMIT = 3\n")
    assert call(package) == (["10"], [])

    (package / "part/constants.py").write_text("LIMIT = 2\n")
    for leftover in ("outer.renamed-7.py311.nbi", "deleted.kernel-7.py311.1.nbc"):
        (cache / leftover).touch()
    assert call(package) == (["caching", "20"], [])
    assert len(list(cache.iterdir())) == files


RELOAD = """
import importlib, pathlib
from deap_cmgp.part import constants, inner, outer
print(outer.tenfold())
pathlib.Path(constants.__file__).write_text("LIMIT = 22")
for module in constants, inner, outer:
    importlib.reload(module)
"""


def test_a_reloaded_module_runs_its_new_code(package):
    assert call(package, RELOAD) == (["10", "caching", "220"], [])


def test_a_zipped_package_compiles_without_a_cache(package):
    archive = shutil.make_archive(package.parent / "zipped", "zip", package.parent, package.name)
    output, (note,) = call(package, f"import sys; sys.path.insert(0, {archive!r})")
    assert output == ["10"] and "without a cache" in note


@pytest.mark.parametrize(("damaged", "kept"), [("*.nbi", 0), ("*.nbc", 0.5)])
def test_a_damaged_cache_is_compiled_again(package, damaged, kept):
    call(package)
    for path in (package / "part/__pycache__").glob(damaged):
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert call(package) == (["caching", "10"], [])
    assert call(package) == (["10"], [])


@needs_root
def test_a_read_only_installation_compiles_without_a_cache_and_says_so_once(package):
    output, (note,) = call(package, AS_NOBODY)
    assert output == ["10"]
    assert "without a cache" in note and "NUMBA_CACHE_DIR" in note


@needs_root
@pytest.mark.parametrize("unreadable", ["*.nbi", "*.nbc"])
def test_cache_files_of_another_account_are_done_without(package, unreadable):
    call(package)
    cache = package / "part/__pycache__"
    cache.chmod(0o1777)
    for path in cache.glob(unreadable):
        path.chmod(0o600)
    output, (note,) = call(package, AS_NOBODY)
    assert output[-1] == "10"
    assert "without a cache" in note and str(cache) in note


WITHOUT_JIT = """
import json, random
import numpy as np
from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, lgp

rng = np.random.default_rng(0)
X = rng.normal(size=(130, 2))
y = X[:, 0] > 0
iset = lgp.InstructionSet(2, operators=[o.name for o in lgp.OPERATORS], addresses=3)
iset.addOperator(np.hypot, 2)
programs = [lgp.genRandom(iset, 9, 9, effective=True, rng=random.Random(i)) for i in range(20)]
numbers = [*lgp.execute(programs, X[:5], iset).ravel(), lgp.Agent(programs[0], iset)(1, 2)]
numbers += [slope for p in programs for slope in lgp.jacobian(p, X[:2], iset).ravel()]
small = {"generations": 2, "population_size": 6, "random_state": 0}
stream = StreamClassifier(CMGPClassifier(**small), random_state=0).fit(X[:40], y[:40])
stream.run(X[40:100], y[40:].take)
thesis = CMGPClassifier("thesis", **small).fit(X[:40], y[:40])
xcs = XCSClassifier(population_size=30, min_steps=80, random_state=0).fit(X[:40], y[:40])
scores = [model.score(X[100:], y[100:]) for model in (stream, thesis, xcs)]
print(json.dumps([list(map(float, numbers)), scores]))
"""


def test_everything_runs_as_plain_python_for_a_debugger():
    plain, usual = (
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", WITHOUT_JIT], env=os.environ | {"NUMBA_DISABLE_JIT": flag}
            )
        )
        for flag in "10"
    )
    assert plain[0] == pytest.approx(usual[0], rel=1e-5, abs=1e-6)
    assert plain[1] == pytest.approx(usual[1], abs=0.1)
