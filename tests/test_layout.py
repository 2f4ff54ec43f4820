import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import deap_cmgp

ROOT = Path(deap_cmgp.__file__).parent
LAYERS = [
    {"compiled", "rare_values", "toolboxes"},
    {"lgp", "parallel", "scaling"},
    {"common"},
    {"cmgp", "rules", "xcs", "stream", "data"},
    {"presets"},
    {"estimators"},
    {"storage"},
    {"labelling"},
    {"experiments", "checks", "course", "river"},
    {"cli"},
    {"__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


@cache
def imports(module):
    """The package's modules that it imports, in functions and for type checking too."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                child = f"{node.module}.{alias.name}"
                if child != "deap_cmgp.__version__":
                    names.add(child if child in MODULES else node.module)
    return names & MODULES.keys()


def part(module):
    return module.split(".")[1]


def test_every_part_has_a_level():
    assert {part(module) for module in MODULES.keys() - {"deap_cmgp"}} == LEVEL.keys()


def test_imports_run_downward():
    upward = [
        (module, name)
        for module in sorted(MODULES.keys() - {"deap_cmgp"})
        for name in imports(module)
        # The top `__init__` stands for what it exports.
        for other in (imports(name) if name == "deap_cmgp" else [name])
        if part(other) != part(module) and LEVEL[part(other)] >= LEVEL[part(module)]
    ]
    assert not upward


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter({module: imports(module) for module in MODULES}).prepare()


def test_the_operators_load_nothing_heavy_and_the_experiments_no_matplotlib():
    code = """if True:
        import sys
        from deap_cmgp import cmgp, lgp, rules, stream
        print(*sys.modules)
        from deap_cmgp import experiments
        print(*sys.modules)
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    operators, experiments = (set(line.split()) for line in printed.splitlines())
    assert not {"pandas", "matplotlib", "sklearn", "sympy"} & operators
    assert "matplotlib" not in experiments
