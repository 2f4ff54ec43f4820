"""A team of rules as tables: for a terminal, and for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from deap_cmgp.cmgp.rules.model import Band, Score
from deap_cmgp.cmgp.rules.wording import Wording

WIDTH = 72  # Of the column of conditions. A longer rule takes a line for each condition.
GRADUAL = (
    "A rule adds its vote in proportion to how far it holds. A condition holds by half at its",
    "value, and goes evenly from 0 to 1 over the range in brackets. 'and' multiplies.",
)
UNKNOWN = (
    "A number that is missing, or cannot be computed, is not above, below or between anything."
)


class Table(NamedTuple):
    """One class's rules, each with its vote, its conditions, its coverage and its purity."""

    title: str
    label: str
    lines: list[tuple[str, list[str], str, str]]


class Tables(NamedTuple):
    """A whole team: the sentences above its tables, the tables, and the notes below."""

    heading: list[str]
    tables: list[Table]
    notes: list[str]


def tables(
    scores: Sequence[Score], coverage: np.ndarray, purity: np.ndarray, wording: Wording
) -> Tables:
    """Return a team in words."""
    shares, parts = iter(zip(coverage, purity, strict=True)), []
    is_pair = len(scores) == 2 and Score() in scores
    other = scores.index(Score()) if is_pair else -1  # Of two classes, one needs no rules.
    for number, score in enumerate(scores):
        if number == other:
            continue
        label, start = wording.label(number), f"starts at {score.bias:.1f}"
        lines = [
            (
                f"{rule.weight:+.1f}",
                list(map(wording.condition, rule.conditions)),
                *_percents(*next(shares)),
            )
            for rule in score.rules
        ]
        title = (
            f"{label} if the score is above 0, and otherwise {wording.label(other)}. It {start}."
        )
        parts.append(Table(title if is_pair else f"{label} {start}.", label, lines))
    bands = [c for score in scores for c in score.conditions if isinstance(c, Band)]
    notes = [*GRADUAL * any(band.soft for band in bands), *[UNKNOWN] * bool(bands)]
    return Tables([] if is_pair else ["The class with the highest score wins."], parts, notes)


def _percents(coverage: float, purity: float) -> tuple[str, str]:
    rows = f"{coverage:.0%}" if coverage >= 0.01 or not coverage else "<1%"
    return rows, f"{purity:.0%}" if coverage else "-"


def as_text(team: Tables) -> str:
    """Lay the tables out for a terminal."""
    blocks = [team.heading]
    for title, label, lines in team.tables:
        rows = [("vote", "rule", "rows", label)] if lines else []
        for vote, conditions, coverage, purity in lines:
            joined = ", and ".join(conditions)
            first, *others = [joined] if len(joined) <= WIDTH else conditions
            rows.append((vote, first + "," * bool(others), coverage, purity))
            rows += [
                ("", f"and {c}{',' * (i < len(others))}", "", "") for i, c in enumerate(others, 1)
            ]
        width = max((len(row[1]) for row in rows if len(row[1]) <= WIDTH + 8), default=0)
        laid_out = (
            f"{vote:>5}  {rule:<{width}}  {share:>4}  {pure:>{max(4, len(label))}}".rstrip()
            for vote, rule, share, pure in rows
        )
        blocks.append([title, *laid_out])
    return "\n\n".join("\n".join(block) for block in [*blocks, team.notes] if block)


def as_html(team: Tables) -> str:
    """Lay the tables out for a notebook."""

    def row(tag: str, vote: str, conditions: Sequence[str], *shares: str) -> str:
        rule = "<br>and ".join(map(escape, conditions))
        numbers = "".join(f"<{tag}>{escape(share)}</{tag}>" for share in shares)
        return (
            f'<tr><{tag}>{vote}</{tag}><{tag} style="text-align: left">{rule}</{tag}>{numbers}</tr>'
        )

    parts = [f"<p>{escape(line)}</p>" for line in team.heading]
    for title, label, lines in team.tables:
        rows = [row("th", "vote", ["rule"], "rows", label), *(row("td", *line) for line in lines)]
        parts += [f"<p>{escape(title)}</p>", f"<table>{''.join(rows)}</table>" * bool(lines)]
    # The class keeps MathJax from reading a name between dollar signs as a formula.
    body = f"{''.join(parts)}<p>{escape(' '.join(team.notes))}</p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
