"""Linear register programs, for any DEAP algorithm.

>>> iset = InstructionSet(n_inputs=2, names=["width", "height"])
>>> area = parse("r0 = copy(width); r0 = r0 * height", iset)
>>> execute([area], [[2, 3], [4, 5]], iset)
array([[ 6., 20.]], dtype=float32)
"""

from deap_cmgp.lgp.constants import get_constants, set_constants
from deap_cmgp.lgp.evaluation import evalOutputs, mapBatched
from deap_cmgp.lgp.export import to_python
from deap_cmgp.lgp.generation import genInstruction, genRandom
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.interpreter import Agent, execute
from deap_cmgp.lgp.introns import effective, effective_lengths, inputs_used
from deap_cmgp.lgp.listings import listing
from deap_cmgp.lgp.operators import DEFAULT_OPERATORS, LIMIT, OPERATORS, Operator
from deap_cmgp.lgp.parsing import parse
from deap_cmgp.lgp.plain import execute_plain, trace
from deap_cmgp.lgp.program import Program, clone
from deap_cmgp.lgp.text import formula
from deap_cmgp.lgp.variation import (
    cxSegment,
    mutDelete,
    mutExtend,
    mutField,
    mutInsert,
    mutProgram,
    mutSwap,
)

__all__ = [
    "DEFAULT_OPERATORS",
    "LIMIT",
    "OPERATORS",
    "Agent",
    "Instruction",
    "InstructionSet",
    "Mode",
    "Operator",
    "Program",
    "clone",
    "cxSegment",
    "effective",
    "effective_lengths",
    "evalOutputs",
    "execute",
    "execute_plain",
    "formula",
    "genInstruction",
    "genRandom",
    "get_constants",
    "inputs_used",
    "listing",
    "mapBatched",
    "mutDelete",
    "mutExtend",
    "mutField",
    "mutInsert",
    "mutProgram",
    "mutSwap",
    "parse",
    "set_constants",
    "to_python",
    "trace",
]
