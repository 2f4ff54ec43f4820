"""Linear register programs, for any DEAP algorithm.

>>> iset = InstructionSet(n_inputs=2, names=["width", "height"])
>>> area = parse("r0 = copy(width); r0 = r0 * height", iset)
>>> execute([area], [[2, 3], [4, 5]], iset)
array([[ 6., 20.]], dtype=float32)
"""

from deap_cmgp.lgp.derivatives import jacobian
from deap_cmgp.lgp.evaluation import count_semantic_introns, evalOutputs, mapBatched
from deap_cmgp.lgp.export import to_python
from deap_cmgp.lgp.fitting import get_constants, mutFitConstants, set_constants
from deap_cmgp.lgp.flow import graph, inputs_used, remembered
from deap_cmgp.lgp.formulas import formula, to_latex, to_sympy
from deap_cmgp.lgp.generation import genInstruction, genRandom
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.interpreter import Agent, execute
from deap_cmgp.lgp.introns import effective, effective_lengths, intron_mask
from deap_cmgp.lgp.lexicase import selEpsilonLexicase, selLexicase
from deap_cmgp.lgp.listings import listing
from deap_cmgp.lgp.operators import DEFAULT_OPERATORS, LIMIT, OPERATORS, Operator
from deap_cmgp.lgp.parsing import parse
from deap_cmgp.lgp.plain import execute_plain, trace
from deap_cmgp.lgp.program import Program, clone
from deap_cmgp.lgp.regression import Regression
from deap_cmgp.lgp.term_variation import Model, cxTerms, evalError, genTerms, mutTerms, selShort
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
    "Model",
    "Operand",
    "Operator",
    "Program",
    "Regression",
    "clone",
    "count_semantic_introns",
    "cxSegment",
    "cxTerms",
    "effective",
    "effective_lengths",
    "evalError",
    "evalOutputs",
    "execute",
    "execute_plain",
    "formula",
    "genInstruction",
    "genRandom",
    "genTerms",
    "get_constants",
    "graph",
    "inputs_used",
    "intron_mask",
    "jacobian",
    "listing",
    "mapBatched",
    "mutDelete",
    "mutExtend",
    "mutField",
    "mutFitConstants",
    "mutInsert",
    "mutProgram",
    "mutSwap",
    "mutTerms",
    "parse",
    "remembered",
    "selEpsilonLexicase",
    "selLexicase",
    "selShort",
    "set_constants",
    "to_latex",
    "to_python",
    "to_sympy",
    "trace",
]
