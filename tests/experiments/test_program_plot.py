from matplotlib.figure import Figure

from deap_cmgp import lgp
from deap_cmgp.experiments import plot_program
from deap_cmgp.experiments.plots.programs import data_flow

ISET = lgp.InstructionSet(2, names=["$a_$", "b"], n_outputs=2, memory=True)
PROGRAM = lgp.parse("r3 = sin(b); r2 = r2 + 2 * b; if r2 > x0: r0 = copy(r2); r1 = cos(r0)", ISET)


def test_the_arrows_follow_branches_outputs_and_memory():
    arrows = [(source.label, sink.label, role) for source, sink, role in data_flow(PROGRAM, ISET)]
    assert arrows == [
        ("r2 from\nlast step", "+", "first"),
        ("2 * b", "+", "operand"),
        ("+", "if >", "first"),
        (r"\$a_\$", "if >", "operand"),
        ("r0 from\nlast step", "copy", "first"),
        ("+", "copy", "operand"),
        ("if >", "copy", "guard"),
        ("copy", "cos", "operand"),
        ("copy", "output 0\nr0 for\nnext step", "first"),
        ("cos", "output 1", "first"),
        ("+", "r2 for\nnext step", "first"),
    ]


def test_names_are_drawn_as_text():
    ax = Figure().subplots()
    assert plot_program(PROGRAM, ISET, ax) is ax
    ax.figure.draw_without_rendering()  # Raises if a name was taken for a formula.
