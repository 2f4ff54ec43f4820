import importlib
import inspect
import pydoc
import re

import pytest

import deap_cmgp

PARTS = "estimators storage labelling presets lgp cmgp rules stream xcs data experiments checks"
PARTS += " parallel"


def public_functions(module):
    for member in (getattr(module, name) for name in module.__all__):
        methods = inspect.getmembers(member, inspect.isroutine) if inspect.isclass(member) else []
        for each in [member, *(method for name, method in methods if name[0] != "_")]:
            if inspect.isroutine(each) and "deap_cmgp" in str(getattr(each, "__module__", "")):
                yield each


@pytest.mark.parametrize("part", PARTS.split())
def test_every_public_function_documents_its_parameters(part):
    undocumented = [
        (function.__qualname__, name)
        for function in public_functions(importlib.import_module(f"deap_cmgp.{part}"))
        for name in inspect.signature(function).parameters
        if name not in ("self", "args", "kwargs")
        and not re.search(rf"(?m)^\s+\**{name}:", inspect.getdoc(function) or "")
    ]
    assert not undocumented


def test_help_shows_the_estimators():
    assert "class StreamClassifier" in pydoc.render_doc(deap_cmgp, renderer=pydoc.plaintext)
