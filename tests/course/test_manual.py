"""The code in the README and the manual, run page by page as a reader would."""

import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest

from deap_cmgp import cli

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", ROOT / "datasets/README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(script):
    words = (shlex.split(part, comments=True) for part in re.split(r"&&|\n", script))
    return [line[1:] for line in words if line[:1] == ["deap-cmgp"]]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    for folder in ("datasets", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    for paper in ("thesis", "xcs"):  # Only parsed: they need outside data.
        monkeypatch.setattr(f"deap_cmgp.cli.comparisons.{paper}", print)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for arguments in commands(code):
                assert cli.main(arguments) == 0, arguments


def test_every_name_that_the_manual_gives_exists():
    parts = "lgp|cmgp|rules|stream|xcs|data|experiments|presets|parallel"
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = set(re.findall(rf"`((?:{parts})\.[\w.]+)", text))
    assert len(names) > 40
    for name in names:
        assert pkgutil.resolve_name(f"deap_cmgp.{name}")
