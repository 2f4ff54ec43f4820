"""Terms as SymPy's own expressions, as text and as LaTeX."""

import builtins
import re
from functools import cmp_to_key
from typing import Any

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from deap_cmgp.lgp.listings import is_word
from deap_cmgp.lgp.symbolic import terms
from deap_cmgp.lgp.symbolic.running import Run

LARGEST_EXPRESSION = 20_000


def as_text(run: Run, register: int, digits: int) -> str:
    """Return a register's formula, with each named term as the argument of a `Lambda`."""
    parts = _parts(run, register, digits)
    printer = _Text({call.name for part in parts.values() for call in part.atoms(AppliedUndef)})
    texts = {name: printer.doprint(part) for name, part in parts.items()}
    symbols = {name: part.atoms(sympy.Symbol) for name, part in parts.items()}
    outer = []
    for name in list(parts)[:-1]:
        users = [user for user in parts if name in symbols[user]]
        if len(users) == 1:  # SymPy reads a `Lambda` with a small body far more quickly.
            texts[users[0]] = f"Lambda({printer.doprint(name)}, {texts[users[0]]})({texts[name]})"
        else:
            outer.append(name)
    text = texts[None]
    for name in reversed(outer):
        text = f"Lambda({printer.doprint(name)}, {text})({texts[name]})"
    return text


def as_latex(run: Run, register: int, digits: int) -> str:
    """Return a register's formula, followed by its named terms."""
    *named, (_, whole) = _parts(run, register, digits).items()
    show = _Latex({"ln_notation": True}).doprint
    where = r",\; ".join(f"{show(name)} = {show(part)}" for name, part in named)
    return show(whole) + (rf" \quad\text{{where}}\quad {where}" if named else "")


def as_expression(run: Run, register: int, digits: int) -> Expr:
    """Return a register's formula, with its named terms written out."""
    sizes: dict[Any, int] = {}
    written: dict[Any, Expr] = {}
    for name, term in _needed(run, register).items():
        sizes[name] = sum(sizes.get(node, 1) for node in sympy.preorder_traversal(term))
        if sizes[name] > LARGEST_EXPRESSION:
            raise ValueError(
                f"written out, this formula has over {LARGEST_EXPRESSION} parts; formula, to_latex "
                "and to_python write each shared term once"
            )
        written[name] = _to_plain_sympy(terms.round_numbers(term, digits), written)
    return written[None]


def _needed(run: Run, register: int) -> dict[Any, Expr]:
    """Return the named terms that a register needs, in order, and then its own under `None`."""
    needed: dict[Any, Expr] = {None: run.registers[register]}
    names = needed[None].atoms(terms.Named)
    for name, term in reversed(run.definitions.items()):
        if name in names:
            needed[name] = term
            names |= term.atoms(terms.Named)
    return dict(reversed(needed.items()))


def _parts(run: Run, register: int, digits: int) -> dict[Any, Expr]:
    """Return what `_needed` does, as SymPy's own expressions, with the names t1, t2 and so on."""
    names: dict[Any, Expr] = {}
    parts = {}
    for name, term in _needed(run, register).items():
        term = terms.round_numbers(term, digits)
        factor, rest = term.as_coeff_Mul()
        if name is not None:
            names[name] = sympy.Symbol(run.unused(f"t{len(names) + 1}"))
            if abs(factor) != 1:  # Or reading the text could compute 2**(2**32) exactly.
                term = sympy.Float(factor) * rest
        parts[names.get(name)] = _to_plain_sympy(term, names)
    return parts


def _to_plain_sympy(term: Any, names: dict[Any, Expr]) -> Any:
    """Replace the stand-ins with SymPy's own functions, and evaluate nothing."""
    if term.is_Atom:
        return names.get(term, sympy.Symbol(term.name)) if term.is_Symbol else term
    arguments = [_to_plain_sympy(argument, names) for argument in term.args]
    if isinstance(term, terms.Radicand):
        return arguments[0]
    if isinstance(term, terms.Choice):
        condition, yes, no = arguments
        others = no.args if isinstance(no, sympy.Piecewise) else [(no, True)]
        return sympy.Piecewise((yes, condition), *others, evaluate=False)
    if isinstance(term, AppliedUndef):
        return sympy.Function(term.name)(*arguments)
    if term.is_Add or term.is_Mul:
        arguments.sort(key=cmp_to_key(sympy.Basic.compare))  # SymPy's order, so that `==` works.
    kind = getattr(sympy, type(term).__name__) if isinstance(term, terms.StandIn) else term.func
    return kind(*arguments, evaluate=False)


class _Text(StrPrinter):
    """Prints what `sympify` reads back."""

    def __init__(self, functions: set[str]) -> None:
        super().__init__()
        self._functions = functions

    def _print_Symbol(self, symbol: Any) -> str:
        is_plain = _is_unreserved(symbol.name) and symbol.name not in self._functions
        return symbol.name if is_plain else f"Symbol({symbol.name!r})"

    def _print_Function(self, call: Any) -> str:
        name = call.func.__name__
        if isinstance(call, AppliedUndef) and not _is_unreserved(name):
            name = f"Function({name!r})"
        return f"{name}({self.stringify(call.args, ', ')})"

    def _print(self, part: Any, **options: Any) -> str:
        if isinstance(part, AppliedUndef | sympy.Xor):  # `sympify` reads ^ as a power.
            return self._print_Function(part)
        return super()._print(part, **options)

    def _print_Float(self, number: Any) -> str:
        return repr(float(number))


def _is_unreserved(name: str) -> bool:
    """Say whether `sympify` takes this word for a new symbol or function."""
    return is_word(name) and not hasattr(sympy, name) and not hasattr(builtins, name)


class _Latex(LatexPrinter):
    """Typesets names as text, except a letter with a number."""

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        if match := re.fullmatch(r"([A-Za-z])([0-9]*)", symbol.name):
            return f"{match[1]}_{{{match[2]}}}" if match[2] else match[1]
        return rf"\text{{{_escaped(symbol.name)}}}"

    def _print(self, part: Any, **options: Any) -> str:
        power = f"^{{{options['exp']}}}" if "exp" in options else ""
        if isinstance(part, AppliedUndef):
            arguments = ", ".join(map(self._print, part.args))
            return rf"\operatorname{{{_escaped(part.name)}}}{power}\left({arguments}\right)"
        if power and isinstance(part, sympy.Piecewise | sympy.sign):  # SymPy's printer fails.
            return rf"\left({self._print(part)}\right){power}"
        return super()._print(part, **options)


_ESCAPES = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def _escaped(name: str) -> str:
    return " ".join(name.split()).translate(str.maketrans(_ESCAPES))
