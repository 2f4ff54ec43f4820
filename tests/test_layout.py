import ast
import subprocess
import sys
from pathlib import Path

import pytest

import deap_cmgp

ROOT = Path(deap_cmgp.__file__).parent
LAYERS = [
    {"compiled", "registered"},
    {"lgp", "parallel"},
    {"cmgp", "xcs", "stream", "data"},
    {"presets"},
    {"estimators"},
    {"experiments", "checks", "river"},
    {"cli"},
    {"__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = sorted(path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py")


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in names:
            if name.startswith("deap_cmgp.") and (part := name.split(".")[1]) != "__version__":
                yield part if part in LEVEL else "estimators"


def test_imports_run_downward():
    for path in MODULES:
        own = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for part in imported_parts(path):
            assert part == own or LEVEL[part] < LEVEL[own], f"{path} imports {part}"


@pytest.mark.parametrize("module", ["lgp", "cmgp", "stream"])
def test_the_operators_load_nothing_heavy(module):
    code = f"import sys, deap_cmgp.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "matplotlib", "sklearn"} & set(loaded.stdout.split())
