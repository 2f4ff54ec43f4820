import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.tree import DecisionTreeClassifier

import deap_cmgp
from deap_cmgp import StreamClassifier
from deap_cmgp.data import drifting_stream
from deap_cmgp.experiments import compare
from deap_cmgp.experiments.fingerprints import fingerprint

TABLE = drifting_stream("hyperplane", block_rows=60, train_rows=40).table
NO_CACHES = shutil.ignore_patterns("__pycache__")
SOURCES = {
    "my_limits": "LIMIT = 100\n",
    "my_late": "def factor(): return 100\n",
    "my_helpers": "import my_limits\ndef limit(): return my_limits.LIMIT\n",
    "my_detector": """
from my_helpers import limit
def detect(*args, **kwargs):
    import my_late
    assert limit() * my_late.factor() > 100
""",
    "my_method": """
from deap_cmgp import presets
from my_detector import detect
def method(toolbox, spare=100):
    presets.ent(toolbox)
    toolbox.register("detect", detect)
""",
    "my_learner": """
from sklearn.tree import DecisionTreeClassifier
class Learner(DecisionTreeClassifier):
    def fit(self, X, y):
        return super().fit(X[:100], y[:100])
""",
    "my_notes": "PAGES = 100\n",
}


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """One for most tests, since each new folder on the path means a search for distributions."""
    return tmp_path_factory.mktemp("code")


@pytest.fixture
def folder(shared_folder, monkeypatch):
    shutil.rmtree(shared_folder / "runs", ignore_errors=True)
    for name, source in SOURCES.items():
        (shared_folder / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(shared_folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield shared_folder
    forget_modules()


@pytest.fixture
def installation(tmp_path, monkeypatch):
    """The folder that says that `my_helpers` is an installed distribution."""
    (info := tmp_path / "my_helpers-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-helpers\nVersion: 1.0\n")
    (info / "top_level.txt").write_text("my_helpers\n")
    monkeypatch.syspath_prepend(tmp_path)
    return info


def forget_modules():
    for name in SOURCES:
        sys.modules.pop(name, None)


def edit(path):
    path.write_text(path.read_text().replace("100", "200"))


def runs_reused(folder):
    learner = importlib.import_module("my_learner").Learner()
    methods = {"mine": StreamClassifier(learner, importlib.import_module("my_method").method)}
    done = []
    compare(methods, TABLE, 1, block="block", cache=folder / "runs", progress=done.append)
    return done[0]


@pytest.mark.parametrize("module", sorted(SOURCES.keys() - {"my_helpers"}))
def test_a_run_is_reused_until_code_that_it_uses_is_edited(folder, module):
    assert [runs_reused(folder), runs_reused(folder)] == [0, 1]
    edit(folder / f"{module}.py")
    forget_modules()
    assert runs_reused(folder) == (module == "my_notes")


def test_a_run_of_code_that_was_not_reloaded_does_not_stand_for_the_edited_code(folder):
    runs_reused(folder)
    edit(folder / "my_limits.py")
    runs_reused(folder)
    forget_modules()
    assert runs_reused(folder) == 0


def test_a_setting_that_is_assigned_to_a_module_counts(folder):
    runs_reused(folder)
    sys.modules["my_limits"].LIMIT = 200
    assert runs_reused(folder) == 0


def test_a_method_with_another_name_is_the_same_method(tmp_path):
    model, done = StreamClassifier(DecisionTreeClassifier(), "baseline"), []
    for name in "ab":
        compare({name: model}, TABLE, 1, block="block", cache=tmp_path, progress=done.append)
    assert done == [0, 1, 1]


def test_a_script_resumes_in_a_new_process(tmp_path, monkeypatch, capsys):
    script = """if True:
        from sklearn.tree import DecisionTreeClassifier
        from deap_cmgp import StreamClassifier
        from deap_cmgp.data import drifting_stream
        from deap_cmgp.experiments import compare

        class Learner(DecisionTreeClassifier):
            def fit(self, X, y):
                assert "a" in {"a", "b", "c", "d"}
                return super().fit(X, y)

        table = drifting_stream("hyperplane", block_rows=60, train_rows=40).table
        methods = {"mine": StreamClassifier(Learner(), "baseline")}
        compare(methods, table, 1, block="block", cache="runs", progress=print)
    """
    monkeypatch.chdir(tmp_path)
    exec(script, {"__name__": "__main__"})
    assert capsys.readouterr().out.split() == ["0", "1"]
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [
        b"1"
    ]


def test_an_edit_of_the_library_counts(tmp_path, monkeypatch):
    before = fingerprint(StreamClassifier())
    shutil.copytree(Path(deap_cmgp.__file__).parent, tmp_path / "copy", ignore=NO_CACHES)
    monkeypatch.setattr(deap_cmgp.__spec__, "submodule_search_locations", [str(tmp_path / "copy")])
    assert fingerprint(StreamClassifier()) == before
    with (tmp_path / "copy" / "presets.py").open("a") as file:
        file.write("EDITED = True\n")
    assert fingerprint(StreamClassifier()) != before


@pytest.mark.parametrize(
    "source",
    [
        "value = lambda x: x + 100",
        "def value(x=100): return x",
        "value = (lambda n: lambda: n)(100)",
        "LIMITS = {'a': [100]}\ndef value(): return LIMITS",
        "import functools\nvalue = functools.cache(lambda: 100)",
        "import types\nLIMITS = types.MappingProxyType({'a': 100})\ndef value(): return LIMITS",
        "import numba\nvalue = numba.njit(lambda: 100)",
        "import threading\nLOCK = threading.Lock()\ndef value(): return LOCK, 100",
        "class A:\n  @property\n  def limit(self): return 100\nclass B(A): pass\nvalue = B()",
        "class A:\n  @staticmethod\n  def limit(): return 100\nvalue = A",
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n  n: int = 100\nvalue = A().__eq__",
    ],
)
def test_code_with_no_file_is_told_apart_by_its_content(source):
    def digest(source):
        exec(source, cell := {"__name__": "__main__"})
        return fingerprint(cell["value"])

    assert digest(source) == digest(source) != digest(source.replace("100", "200"))


def test_the_imports_of_an_editable_installation_are_followed(folder, installation):
    origin = '{"url": "file:///", "dir_info": {"editable": true}}'
    (installation / "direct_url.json").write_text(origin)
    before = fingerprint(limit := importlib.import_module("my_helpers").limit)
    edit(folder / "my_limits.py")
    assert fingerprint(limit) != before


def test_the_imports_of_an_installed_package_are_not_followed_anywhere(folder, installation):
    before = fingerprint(limit := importlib.import_module("my_helpers").limit)
    edit(folder / "my_limits.py")
    assert fingerprint(limit) == before
    (folder / "my_helpers.py").write_text(SOURCES["my_helpers"] + "VERSION = 2\n")
    assert fingerprint(limit) != before
