"""Predictions rebuilt from the printed text alone, by the notes under it."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier

QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


class Reader:
    def __init__(self, printed):
        self.quoted, self.starts, self.rules, self.other = [], {}, [], None
        for line in re.sub(QUOTED, self.hide, printed).split("\n"):
            if found := re.fullmatch(r"The score of (.+) starts at (\S+)\.( It wins.*)?", line):
                label = self.label(found[1])
                self.starts[label] = float(found[2])
                if found[3]:
                    self.other = self.label(re.search(r"otherwise (.+) does", line)[1])
                    self.wins_ties = "0 or more" in line
            elif found := re.fullmatch(r" *<?\d+% +\S+ +([+-][\d.]+)  (.+)", line):
                self.rules.append((label, float(found[1]), [found[2]]))
            elif found := re.fullmatch(r" +and  (.+)", line):
                self.rules[-1][2].append(found[1])

    def hide(self, found):
        self.quoted.append(ast.literal_eval(found[0]))
        return f"Q{len(self.quoted) - 1}Q"

    def text(self, word):
        return self.quoted[int(word[1:-1])] if re.fullmatch(r"Q\d+Q", word) else word

    def label(self, word):
        return f"{self.text(word)}".removeprefix("class ")

    def number(self, formula, row):
        name = r"(?<![\w.])[^\W\d]\w*( \w+)*"
        code = re.sub(name, lambda found: f"row[{self.text(found[0])!r}]", formula)
        try:
            return eval(code, {"row": row})
        except ZeroDivisionError:
            return np.nan

    def holds(self, condition, row):
        subject, test = condition.split(" is ")
        found = re.fullmatch(r"(above|below|between) (\S+)(?: and (\S+))?(.*)", test)
        if not found:
            words = re.sub(r"^(not |n?one of \{)|\}$", "", test).split(", ")
            listed = [None if word == "missing" else self.text(word) for word in words]
            cell = row[self.text(subject)]
            return ((None if pd.isna(cell) else cell) in listed) != test.startswith(
                ("not ", "none")
            )
        side, limit, upper, rest = found.groups()
        if np.isnan(x := self.number(subject, row)):
            share = re.search(r"([\d.]+) if missing", rest)
            return float(share[1]) if share else rest.endswith("or missing")
        if ramp := re.search(r"from (\S+) to ([^;)]+)", rest):
            return np.clip((x - float(ramp[1])) / (float(ramp[2]) - float(ramp[1])), 0, 1)
        inside = float(limit) - x if side == "below" else x - float(limit)
        inside = min(inside, float(upper) - x) if upper else inside
        if give := re.search(r"give or take ([^;)]+)", rest):
            return np.clip(0.5 + inside / (2 * float(give[1])), 0, 1)
        return 0.5 + np.sign(inside) / 2

    def scores(self, row):
        scores = self.starts | ({self.other: 0} if self.other else {})
        for label, vote, conditions in self.rules:
            scores[label] += vote * np.prod([self.holds(c, row) for c in conditions])
        if self.other and not self.wins_ties:
            return dict(reversed(scores.items()))
        return scores


def test_the_print_alone_gives_the_predictions_and_probabilities(model, table):
    X, reader = table[0], Reader(str(model.team_))
    scores = pd.DataFrame([reader.scores(row) for row in X.to_dict("records")])
    assert scores.idxmax(axis=1).tolist() == list(map(reader.label, map(str, model.predict(X))))
    odds = np.exp(scores[[reader.label(str(label)) for label in model.classes_]].to_numpy())
    np.testing.assert_allclose(odds / odds.sum(axis=1)[:, None], model.predict_proba(X), atol=1e-9)


def test_a_term_is_one_mention_of_a_column(model, table):
    names = ["bytes sent", "kind", *map(repr, table[0].columns[1:3])]
    assert sum(map(str(model.team_).count, names)) == model.team_.terms


def test_names_stay_text_in_a_notebook(table):
    X = table[0].add_prefix("<b>")
    html = CMGPClassifier(generations=2, random_state=0).fit(X, table[1]).team_._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_an_estimator_s_team_predicts_labels_from_raw_rows(models, table):
    X, y = table
    for model in (*models, CMGPClassifier("thesis", generations=3, random_state=0).fit(X, y)):
        assert model.team_.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("name", ["tuned", "thesis", "stream-active", "stream-ent"])
def test_so_does_a_team_from_version_1(name, version_1):
    model, X = version_1(name)
    assert model.team_.predict(X).tolist() == model.predict(X).tolist()
