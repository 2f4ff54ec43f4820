"""A linear program's data flow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from deap_cmgp import lgp
from deap_cmgp.experiments.plots.style import BLUE, GREEN, GREY, VERMILION, Axes, as_text, axes
from deap_cmgp.lgp.flow import Step, walk
from deap_cmgp.lgp.introns import executed
from deap_cmgp.lgp.operators import IF

LANE_INCHES, ROW_INCHES, LETTER_INCHES, TALLEST_INCHES = 0.95, 0.5, 0.08, 100
_BOXES: dict[str, dict[str, Any]] = {
    "leaf": {"boxstyle": "square", "ec": GREY},
    "operator": {"boxstyle": "round", "ec": BLUE},
    "guarded": {"boxstyle": "round", "ec": VERMILION, "ls": "--"},
    "test": {"boxstyle": "round", "ec": VERMILION},
    "memory": {"boxstyle": "square", "ec": GREEN},
    "output": {"boxstyle": "square", "ec": "black", "lw": 1.8},
}


class Node(NamedTuple):
    """A box. Each register has a lane, with inputs and constants to the left and tests right."""

    lane: int
    row: float
    label: str
    kind: str


class Edge(NamedTuple):
    """An arrow, which is a `"first"` argument, an `"operand"` or a `"guard"`."""

    source: Node
    sink: Node
    role: str


def plot_program(
    program: Sequence[lgp.Instruction], iset: lgp.InstructionSet, ax: Axes | None = None
) -> Axes:
    """Draw the effective code, from top to bottom, with a column for each register.

    An operator's first argument arrives from above, and its second from the side. A dashed arrow
    leads from a test to what it guards, which passes on the value from above if the test fails.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Its instruction set, which names the inputs.
        ax: Where to draw. The default is a new figure that fits the program.
    """
    edges = data_flow(program, iset)
    nodes = list(dict.fromkeys(node for edge in edges for node in edge[:2]))
    letters = max((len(node.label) for node in nodes if node.lane < 0), default=0)
    left = -0.8 - letters * LETTER_INCHES / LANE_INCHES if letters else -0.6
    right = max(node.lane for node in nodes) + 0.6
    top, bottom = min(node.row for node in nodes) - 0.6, max(node.row for node in nodes) + 0.7
    height = min((bottom - top) * ROW_INCHES + 0.2, TALLEST_INCHES)
    ax = axes(ax, ((right - left) * LANE_INCHES + 0.2, height))
    boxes = {node: _draw_node(ax, node) for node in nodes}
    for edge in edges:
        _draw_edge(ax, edge, boxes[edge.sink])
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_axis_off()
    return ax


def data_flow(program: Sequence[lgp.Instruction], iset: lgp.InstructionSet) -> list[Edge]:
    """Return the arrows that `plot_program` draws for `program` under `iset`."""
    code, kept = executed(program, iset), lgp.remembered(program, iset)
    registers = sorted({*range(iset.n_outputs), *(step.target for step in code)})
    lanes = {register: lane for lane, register in enumerate(registers)}
    edges, row = list[Edge](), 0

    def leaf(operand: lgp.Operand) -> Node:
        """Return a box at the top of a register's lane, or one on the left that has no row yet."""
        if operand.mode != lgp.Mode.REGISTER or operand.value not in lanes:
            return Node(-1, 0, _leaf(operand, iset), "leaf")
        lane = lanes[int(operand.value)]
        if operand.value in kept:
            return Node(lane, -0.3, f"r{operand.value} from\nlast step", "memory")
        return Node(lane, 0, "0", "leaf")

    def apply(step: Step) -> Node:
        nonlocal row
        *firsts, last = step.arguments
        row += 1 if step.instruction.is_two_address else 2
        label = step.operator.symbol or step.operator.name
        if step.is_test:
            label = "if > 0" if step.instruction.opcode == IF else f"if {label}"
            node = Node(len(lanes) + len(step.tests) % 2, row, label, "test")
        else:
            kind = "guarded" if step.tests else "operator"
            node = Node(lanes[step.instruction.target], row, as_text(label, 12), kind)
        for first in [*firsts, step.otherwise] if step.otherwise else firsts:
            source = first._replace(row=row - 0.6) if first.lane < 0 else first
            edges.append(Edge(source, node, "first"))
        role = "first" if not firsts and last.lane == node.lane else "operand"
        edges.append(Edge(last._replace(row=row) if last.lane < 0 else last, node, role))
        edges.extend(Edge(test, node, "guard") for test in step.tests[-1:])
        return node

    held = walk(code, iset.operators, leaf, apply)
    for register in sorted({*range(iset.n_outputs), *kept}):
        roles = [f"output {register}"] if register < iset.n_outputs else []
        roles += [f"r{register} for\nnext step"] if register in kept else []
        kind = "output" if register < iset.n_outputs else "memory"
        end = Node(lanes[register], row + 1.3, "\n".join(roles), kind)
        edges.append(Edge(held(register), end, "first"))
    return list(dict.fromkeys(edges))


def _leaf(operand: lgp.Operand, iset: lgp.InstructionSet) -> str:
    if not operand.reads_input:  # A register without a lane is never written.
        return f"{operand.value:.4g}" if operand.has_number else "0"
    name = as_text(iset.names[int(operand.value)])
    return f"{operand.coefficient:.4g} * {name}" if operand.has_number else name


def _draw_node(ax: Axes, node: Node) -> Any:
    x, side = (-0.65, "right") if node.lane < 0 else (node.lane, "center")
    box = {"fc": "white", **_BOXES[node.kind]}
    label = node.label if node.kind == "leaf" else node.label.center(3)
    return ax.text(x, node.row, label, ha=side, va="center", size=9, bbox=box, usetex=False)


def _draw_edge(ax: Axes, edge: Edge, box: Any) -> None:
    source, sink, role = edge
    x, row = max(source.lane, -0.65), sink.row
    if role == "first":  # Across, between two rows, and then down.
        above = row - 0.6 - 0.15 * sink.label.count("\n")
        corners = [(x, above), (sink.lane, above)]
    elif x == sink.lane:  # The operand is the register that is written.
        fork = max(row - 1.2, source.row + 0.4)
        corners = [(x, fork), (x + 0.45, fork), (x + 0.45, row)]
    else:
        row += 0.14 * (role == "guard")  # Below an operand from the same side.
        corners = [(x, row)] if source.row != row else []
    path = [(x, source.row), *corners]
    style: dict[str, Any] = {"color": "#555555", "lw": 1, "snap": False}
    if role == "guard":
        style |= {"color": VERMILION, "ls": "--"}
    ax.plot(*zip(*path, strict=True), zorder=1, **style)
    if role != "guard" and x != sink.lane and corners:
        ax.plot(*corners[0], ".", zorder=1, color=style["color"])  # Tells a fork from a crossing.
    arrow = {"arrowstyle": "-|>", "patchB": box.get_bbox_patch(), "shrinkB": 1}
    arrow["shrinkA"] = 3 if source.lane < 0 else 0
    ax.annotate("", (sink.lane, row), path[-1], arrowprops=arrow | style, zorder=4)
