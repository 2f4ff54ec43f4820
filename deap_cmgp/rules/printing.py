"""A team of rules as tables: for a terminal, and for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from deap_cmgp.rules.model import ABSENT, Band, Condition, OneOf, Score
from deap_cmgp.rules.wording import Wording, number_text

VOTES = (
    "A rule adds its vote times how far it holds, from 0 to 1. 'and' multiplies. The percentages:",
    "the training rows on which it holds by half or more, and the share of those in the class.",
)
NOTHING = "Nothing was found: no rule tells the classes apart better than chance would."
BALANCED = "The scores take the classes to be equally common, which favours a rare class."
HALF = "A comparison holds by half exactly at its limit."
EDGES = "With 'from ... to', it rises evenly from 0 to 1 over that range."
BANDS = "With 'give or take', it rises evenly from 0 that far outside to 1 that far inside."
NUMBERS = (
    "A number that is absent or cannot be computed (as on dividing by 0) is missing. A comparison",
    "with it does not hold, unless it says 'or missing' or how far it holds 'if missing'.",
)
NEGATIONS = "'not' and 'none of' hold for all that they do not list, missing cells included."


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
    preface: str = ""


def unscored(scores: Sequence[Score]) -> int | None:
    """Return the one of two classes that needs no score, since they share a list of rules."""
    return scores.index(Score()) if len(scores) == 2 and Score() in scores else None


def tables(
    scores: Sequence[Score], coverage: np.ndarray, purity: np.ndarray, wording: Wording
) -> Tables:
    """Return a team in words."""
    shares, other, parts = iter(zip(coverage, purity, strict=True)), unscored(scores), []
    for number, score in enumerate(scores):
        if number == other or score == ABSENT:
            continue
        label, start = wording.label(number), _points(score.bias).removeprefix("+")
        lines = []
        for vote, conditions in score.rules:
            clauses = list(map(wording.condition, conditions))
            lines.append((_points(vote), clauses, *_percents(*next(shares))))
        title = f"The score of {label} starts at {start}."
        if other is not None:
            test = "0 or more" if number < other else "above 0"  # The first class wins a tie.
            title += f" It wins if that ends {test}, and otherwise {wording.label(other)} does."
        parts.append(Table(title, label, lines))
    heading = ["The class with the highest score wins."] * (other is None)
    if len(scores) - scores.count(ABSENT) > 1 and not any(score.rules for score in scores):
        heading.insert(0, NOTHING)
    return Tables(heading, parts, _notes([c for score in scores for c in score.conditions]))


def _notes(conditions: Sequence[Condition]) -> list[str]:
    """Return how to read those kinds of condition that occur."""
    bands = [c for c in conditions if isinstance(c, Band)]
    return [
        *VOTES * bool(conditions),
        *[HALF] * bool(bands),
        *[EDGES] * any(band.soft and band.is_edge for band in bands),
        *[BANDS] * any(band.soft and not band.is_edge for band in bands),
        *NUMBERS * bool(bands),
        *[NEGATIONS] * any(isinstance(c, OneOf) and c.negated and c.categories for c in conditions),
    ]


def _points(points: float) -> str:
    """Return a vote with its sign and one decimal, or with more if it has more."""
    points = round(points, 9) + 0.0
    if round(points, 1) == points:
        return f"{points:+.1f}"
    return "+" * (points > 0) + number_text(points)


def _percents(coverage: float, purity: float) -> tuple[str, str]:
    rows = f"{coverage:.0%}" if coverage >= 0.01 or not coverage else "<1%"
    return rows, f"{purity:.0%}" if coverage else "-"


def as_text(team: Tables) -> str:
    """Lay the tables out for a terminal. Rules come last, so that no long one shifts a number."""
    blocks = [team.preface.splitlines(), team.heading]
    for title, label, lines in team.tables:
        rows = [("rows", label, "vote", "rule")] if lines else []
        for vote, (first, *others), coverage, purity in lines:
            rows += [(coverage, purity, vote, first), *(("", "", "and", c) for c in others)]
        width = max(4, len(label))
        blocks.append([title, *("{:>5}  {:>{w}}  {:>5}  {}".format(*r, w=width) for r in rows)])
    return "\n\n".join("\n".join(block) for block in [*blocks, team.notes] if block)


def as_html(team: Tables) -> str:
    """Lay the tables out for a notebook."""

    def row(tag: str, vote: str, conditions: Sequence[str], *shares: str) -> str:
        rule = "<br>and ".join(map(escape, conditions))
        opening = f'<{tag} style="text-align: right; vertical-align: top; padding: 0.3em 0.6em">'
        numbers = "".join(f"{opening}{escape(number)}</{tag}>" for number in (*shares, vote))
        rule = f'<{tag} style="text-align: left">{rule}</{tag}>'
        return f"<tr>{numbers}{rule}</tr>"

    parts = [f"<p>{escape(line)}</p>" for line in (team.preface, *team.heading) if line]
    for title, label, lines in team.tables:
        rows = [row("th", "vote", ["rule"], "rows", label), *(row("td", *line) for line in lines)]
        parts += [f"<p>{escape(title)}</p>", f"<table>{''.join(rows)}</table>" * bool(lines)]
    # The class keeps MathJax from reading a name between dollar signs as a formula.
    body = f"{''.join(parts)}<p><small>{escape(' '.join(team.notes))}</small></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
