"""A user's own operator as Python text: an import, its source, or a name to define."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from deap_cmgp.lgp.operators import Operator

_MISSING = """\
def {name}({parameters}):
    # TO DO: define this operator, as a function of NumPy arrays.
    raise NotImplementedError("define {name}: its source could not be exported")"""


def with_operator(operator: Operator, name: str, sources: dict[str, str]) -> dict[str, str]:
    """Return `sources`, the source of each global name, with what defines an operator as `name`."""
    extended = dict(sources)
    try:
        _define(name, operator.function, extended, ())
    except (OSError, SyntaxError, TypeError, ValueError):
        parameters = ", ".join("ab"[: operator.arity])
        return sources | {name: _MISSING.format(name=name, parameters=parameters)}
    return extended


def needs_numpy(source: str) -> bool:
    """Say whether a definition does more than add, subtract and multiply, which never raise."""
    plain = (ast.Return, ast.Assign, ast.Expr, ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant)
    signs = (ast.Add, ast.Sub, ast.Mult, ast.USub, ast.expr_context)
    definition = ast.parse(source).body[0]
    return not isinstance(definition, ast.FunctionDef) or not all(
        isinstance(node, plain + signs) for line in definition.body for node in ast.walk(line)
    )


def _define(name: str, value: Any, sources: dict[str, str], pending: tuple[str, ...]) -> None:
    value = getattr(value, "py_func", value)  # What numba compiled.
    if inspect.ismodule(value):
        source = _import("import ", value.__name__, name)
    elif module := _library_of(value):
        source = _import(f"from {module} import ", value.__name__, name)
    elif inspect.isfunction(value):
        source, needs = _definition(value, name)
        for other, needed in needs.items():
            if other not in (*pending, name):
                _define(other, needed, sources, (*pending, name))
    else:
        source = f"{name} = {_literal(value)}"
    if sources.setdefault(name, source) != source:
        raise ValueError(f"{name} has two meanings")


def _import(start: str, original: str, name: str) -> str:
    return start + (name if original == name else f"{original} as {name}")


def _literal(value: Any) -> str:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    ast.literal_eval(text)
    return text


def _library_of(function: Any) -> str | None:
    """Return the installed module that a function can be imported from, if there is one."""
    for name in ("numpy", "scipy.special", getattr(function, "__module__", None) or ""):
        module = sys.modules.get(name)
        is_installed = name.split(".")[0] in {"numpy", "scipy", *sys.stdlib_module_names}
        is_installed |= "-packages" in (getattr(module, "__file__", None) or "")
        if is_installed and getattr(module, getattr(function, "__name__", ""), None) is function:
            return name
    return None


def _definition(function: Callable[..., Any], name: str) -> tuple[str, dict[str, Any]]:
    """Return a plain function's source under `name`, and the outside values that it reads."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body[0]
    if not isinstance(node, ast.FunctionDef) or node.name != function.__code__.co_name:
        raise ValueError("not a plain def")
    # The function is the undecorated one, and annotations and defaults may name anything.
    node.name, node.decorator_list, node.returns = name, [], None
    parameters = [p.replace(annotation=p.empty) for p in _parameters(function)]
    node.args = ast.parse(f"def f{inspect.Signature(parameters)}: pass").body[0].args  # type: ignore[attr-defined]
    outside = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    read = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    read -= {*function.__code__.co_varnames, *function.__code__.co_cellvars}
    return ast.unparse(node), {key: outside[key] for key in sorted(read & outside.keys())}


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return [
        p if p.default is p.empty else p.replace(default=ast.literal_eval(_literal(p.default)))
        for p in parameters
    ]
