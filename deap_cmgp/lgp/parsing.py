"""Programs from text."""

import ast
import re

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.program import Program

_SIGNS: dict[type, int] = {
    **{ast.Add: op.ADD, ast.Sub: op.SUB, ast.Mult: op.MUL, ast.Div: op.DIV, ast.Pow: op.POW},
    **{ast.Lt: op.LT, ast.LtE: op.LE, ast.Gt: op.GT, ast.GtE: op.GE, ast.Eq: op.EQ},
    **{ast.And: op.AND, ast.Or: op.OR},
}
_TESTS: dict[type, int] = {ast.Gt: op.IF_GT, ast.LtE: op.IF_LE}
# Up to the next semicolon or colon that is outside quotes and comments.
_STATEMENT = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#.*|[^;:])+""")


def parse(text: str, iset: InstructionSet) -> Program:
    """Read back what `listing` or `print` wrote. Nothing in `text` is evaluated.

    Args:
        text: Instructions, on lines of their own or between semicolons. Indentation means nothing:
            an `if` guards the one instruction after it.
        iset: Names the inputs and operators.
    """
    program = Program()
    for number, line in enumerate(text.split("\n"), start=1):
        for piece in map(str.strip, _STATEMENT.findall(line)):
            try:
                statements = ast.parse(f"{piece}: pass" if re.match(r"if\b", piece) else piece).body
                program += [_instruction(s, iset) for s in statements if type(s) is not ast.Pass]
            except SyntaxError:
                raise ValueError(f"line {number} is not an instruction: {line!r}") from None
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
    return program


def _instruction(statement: ast.stmt, iset: InstructionSet) -> Instruction:
    register: float = 0
    match statement:
        case ast.If(ast.Compare(left, [sign], [right])) if type(sign) in _TESTS:
            opcode, arguments = _TESTS[type(sign)], [left, right]
        case ast.If(ast.Compare()):
            raise ValueError("a test is 'if x0:', 'if r0 > x0:' or 'if r0 <= x0:'")
        case ast.If(operand):
            opcode, arguments = op.IF, [operand]
        case ast.Assign([target], value):
            opcode, arguments = _operation(value, iset)
            mode, register, _ = _operand(target, iset)
            if mode != Mode.REGISTER:
                raise ValueError(f"only a register can be written, not {ast.unparse(target)}")
        case _:
            raise ValueError("expected an instruction such as 'r0 = r0 + x1' or 'r1 = abs(x0)'")
    name, arity, *_ = iset.operators[opcode]
    if len(arguments) != arity:
        raise ValueError(f"{name} takes {arity} argument(s)")
    *first, last = (_operand(each, iset) for each in arguments)
    step = Instruction.of(opcode, int(register), *last, *first)
    if iset.addresses == 2 and not step.is_two_address:
        raise ValueError(
            "the first argument must be the register that is written or tested, unless the set has "
            "addresses=3"
        )
    return step


def _operation(value: ast.expr, iset: InstructionSet) -> tuple[int, list[ast.expr]]:
    match value:
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            return _SIGNS[type(sign)], [left, right]
        case ast.Compare(left, [relation], [right]) if type(relation) in _SIGNS:
            return _SIGNS[type(relation)], [left, right]
        case ast.BoolOp(connective, arguments):
            return _SIGNS[type(connective)], arguments
        case ast.UnaryOp(ast.Not(), operand):
            return op.NOT, [operand]
        case ast.Call(ast.Name(name), arguments, []):
            return iset.opcode(name), arguments
    raise ValueError("expected an instruction such as 'r0 = r0 + x1' or 'r1 = copy(x0)'")


def _operand(node: ast.expr, iset: InstructionSet) -> Operand:
    match node:
        case ast.Name(name) if re.fullmatch(r"r\d+", name) and int(name[1:]) < iset.n_registers:
            return Operand(Mode.REGISTER, int(name[1:]))
        case ast.Name(name) | ast.Constant(str(name)) if name in iset.names:
            return Operand(Mode.INPUT, iset.names.index(name))
        case ast.Name(name) if re.fullmatch(r"x\d+", name) and int(name[1:]) < iset.n_inputs:
            return Operand(Mode.INPUT, int(name[1:]))
        case ast.Constant(int(value) | float(value)):
            return Operand(Mode.CONSTANT, value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return Operand(Mode.CONSTANT, -value)
        case ast.BinOp(left, ast.Mult(), right):
            factor, scaled = _operand(left, iset), _operand(right, iset)
            if (factor.mode, scaled.mode) == (Mode.CONSTANT, Mode.INPUT):
                return Operand(Mode.SCALED_INPUT, scaled.value, factor.value)
    raise ValueError(
        f"{ast.unparse(node)} is not a register, an input, a number or 'number * input'"
    )
