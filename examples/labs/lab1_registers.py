# %% [markdown]
# # Lab 1: register machines, introns and variation
#
# **Aims.** By the end you can step through a linear program, tell which of its instructions matter,
# and write a crossover that DEAP can use.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random

import matplotlib.pyplot as plt
import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import lgp
from deap_cmgp.checks import check_close, check_generated, check_tail_swap

plt.style.use("tableau-colorblind10")
random.seed(0)
iset = lgp.InstructionSet(2, names=["a", "b"], operators=["add", "sub", "mul"], n_registers=3)

# %% [markdown]
# ## 1. A register machine
#
# A program is a list of instructions. Each combines its *target* register with an *operand*: a
# register, an input or a constant. Registers start at 0, and `r0` holds the output at the end.
#
# Work out on paper what this program gives for `a = 3` and `b = 2`. Then compare with the picture.

# %%
program = lgp.parse(
    """
    r0 = r0 + a
    r1 = r1 + b
    r2 = r2 - a
    r1 = r1 * r1
    r0 = r0 * 2.0
    r0 = r0 - r1
    r1 = r1 + r2
    """,
    iset,
)
registers = lgp.trace(program, [[3, 2]], iset)[:, :, 0]

_, ax = plt.subplots(layout="constrained")
ax.imshow(registers, cmap="PuOr", vmin=-14, vmax=14, aspect="auto")
for (row, column), value in np.ndenumerate(registers):
    ax.text(column, row, f"{value:g}", ha="center", va="center")
ax.set_xticks(range(3), ["r0", "r1", "r2"])
ax.set_yticks(range(len(registers)), ["(start)", *lgp.listing(program, iset).splitlines()])
ax.set_title("The registers after each instruction")
plt.show()

# %% [markdown]
# **Exercise 1.** Write the machine. An instruction has a `target`, a `mode` (`lgp.Mode.REGISTER`,
# `INPUT` or `CONSTANT`) and an `operand`, which is an index or the constant itself.


# %%
def run(program: lgp.Program, inputs: list[float]) -> float:
    """Return the program's output."""
    r = [0.0] * iset.n_registers
    for instruction in program:
        operation = iset.operators[instruction.opcode].function  # Takes two numbers.
        # BEGIN SOLUTION
        operand = instruction.operand
        if instruction.mode != lgp.Mode.CONSTANT:
            operand = (r if instruction.mode == lgp.Mode.REGISTER else inputs)[operand]
        r[instruction.target] = operation(r[instruction.target], operand)
        # END SOLUTION
    return r[0]


# %% tags=["check"]
for code, output, hint in [
    ("r0 = r0 + 1.5", 1.5, "A constant is the operand itself. Store the result in the target."),
    ("r0 = r0 - b", -2, "An input is `inputs[operand]`, and the target is the first argument."),
    ("r1 = r1 + a", 0, "The target is not always r0."),
    ("r1 = r1 + a; r0 = r0 + r1; r0 = r0 * r1", 9, "A register is `r[operand]`."),
]:
    check_close(run(lgp.parse(code, iset), [3, 2]), output, f"For a=3 and b=2, `{code}`", hint)
check_generated(run, "run")

# %% [markdown]
# ## 2. Introns
#
# An *intron* is an instruction that cannot reach the output. The program above has two: which?
# The interpreter skips them, and `lgp.intron_mask` lists them. Most random programs have some.

# %%
lengths = range(2, 33, 2)
samples = [[lgp.genRandom(iset, n, n) for _ in range(200)] for n in lengths]
_, ax = plt.subplots(layout="constrained")
ax.plot(lengths, lengths, "--", label="All instructions")
ax.plot(lengths, [lgp.effective_lengths(s, iset).mean() for s in samples], "o-", label="Effective")
ax.set(xlabel="Length of a random program", ylabel="Instructions")
ax.legend()
plt.show()

# %% [markdown]
# **Exercise 2.** Find the effective instructions. Walk backwards, and keep the set of registers
# whose values still matter. At the end of the program, that is only `r0`.


# %%
def is_effective(program: lgp.Program) -> list[bool]:
    """Return, for each instruction in order, whether it can affect the output."""
    # BEGIN SOLUTION
    needed, flags = {0}, []
    for instruction in reversed(program):
        flags.append(instruction.target in needed)
        if flags[-1] and instruction.mode == lgp.Mode.REGISTER:
            needed.add(instruction.operand)
    return flags[::-1]
    # END SOLUTION


# %% tags=["check"]
for code, flags, hint in [
    ("r0 = r0 + a; r1 = r1 + b", [True, False], "Return the flags in the program's order."),
    ("r1 = r1 + b; r0 = r0 + r1", [True, True], "A register that is read becomes needed."),
    ("r1 = r1 + b; r2 = r2 + r1", [False, False], "What an intron reads is not needed."),
    ("r1 = r1 + a; r0 = r0 + b", [False, True], "Input number 1 is not register 1."),
    ("r0 = r0 + r1; r1 = r1 + b", [True, False], "A write after the last read is too late."),
    ("r2 = r2 + a; r0 = r0 + r1; r0 = r0 + r2", [True] * 3, "A needed register stays needed."),
]:
    check_close(is_effective(lgp.parse(code, iset)), flags, f"is_effective of `{code}`", hint)
check_generated(is_effective, "is_effective")

# %% [markdown]
# ## 3. Variation
#
# **Exercise 3.** Write a one-point crossover: cut each parent at a random place of its own,
# anywhere along it, and swap the tails. DEAP's operators work in place. Each parent has from 2 to
# 32 instructions. If a child would have fewer or more, leave both parents as they are.


# %%
def cxTails(ind1: lgp.Program, ind2: lgp.Program) -> tuple[lgp.Program, lgp.Program]:
    """Swap the tails of two programs, and return both."""
    # BEGIN SOLUTION
    cut1, cut2 = random.randint(0, len(ind1)), random.randint(0, len(ind2))
    child1, child2 = ind1[:cut1] + ind2[cut2:], ind2[:cut2] + ind1[cut1:]
    if all(2 <= len(child) <= 32 for child in (child1, child2)):
        ind1[:], ind2[:] = child1, child2
    return ind1, ind2
    # END SOLUTION


# %% tags=["check"]
check_tail_swap(cxTails)

# %% [markdown]
# Now evolve `a*a*b + a` with it. Nothing rewards length, so watch what length does.

# %%
X = np.random.default_rng(0).uniform(-2, 2, (50, 2))
target = X[:, 0] ** 2 * X[:, 1] + X[:, 0]


def error(program: lgp.Program, outputs: np.ndarray) -> tuple[float]:
    return (np.mean(np.abs(outputs - target)),)


creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", lgp.Program, fitness=creator.FitnessMin)
toolbox = base.Toolbox()
toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=error)
toolbox.register("map", lgp.mapBatched)
toolbox.register("clone", lgp.clone)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", cxTails)
toolbox.register("mutate", lgp.mutProgram, iset=iset)

stats, best = tools.Statistics(), tools.HallOfFame(1)
stats.register("length", lambda population: np.mean([len(p) for p in population]))
stats.register("effective", lambda population: lgp.effective_lengths(population, iset).mean())
population = [creator.Individual(lgp.genRandom(iset, 2, 6)) for _ in range(300)]
_, log = algorithms.eaSimple(population, toolbox, 0.7, 0.3, 60, stats, best, verbose=False)
print(f"Error {best[0].fitness.values[0]:.3f}: {lgp.formula(best[0], iset)}")

_, ax = plt.subplots(layout="constrained")
ax.plot(log.select("length"), "--", label="All instructions")
ax.plot(log.select("effective"), label="Effective")
ax.set(xlabel="Generation", ylabel="Mean length", ylim=(0, None))
ax.legend()
plt.show()

# %% [markdown]
# ## To discuss
#
# 1. An intron changes no output. Why might a parent with many still have fitter children?
# 2. `r1 = r1 - r1` makes all earlier work on `r1` useless. Does `is_effective` see that?
