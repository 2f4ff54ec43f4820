# %% [markdown]
# # Lab 7: rules that can be read
#
# **Aims.** By the end you can read a team of rules, fit a rule's vote without evolving it, choose a
# team from the front of loss against size, and say when evolution beats a greedy search.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from deap import base
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from deap_cmgp import CMGPClassifier, lgp, presets
from deap_cmgp.checks import check_close, check_generated

plt.style.use("tableau-colorblind10")
X, y = load_breast_cancer(return_X_y=True, as_frame=True)
X.columns = X.columns.str.replace(" ", "_")
X, X_test, y, y_test = train_test_split(X, 1 - y, stratify=y, random_state=0)  # 1 is malignant.

# %% [markdown]
# ## 1. Two teams for one table
#
# The thesis's team is many programs, each with a Gaussian. The default team is a few rules. Try to
# say from each print what makes a tumour malignant.

# %%
thesis = CMGPClassifier("thesis", generations=15, random_state=0).fit(X, y)
opening = str(thesis.team_).splitlines()[:11]
print(f"Accuracy {thesis.score(X_test, y_test):.3f}.", *opening, "...", sep="\n")

# %%
rules = CMGPClassifier(random_state=0).fit(X, y)
print(f"Accuracy {rules.score(X_test, y_test):.3f}.", rules.team_)

# %% [markdown]
# A condition such as *above 40 (from 30 to 50)* holds not at all up to 30, fully from 50, and
# evenly in between. *Below 40 (from 50 to 30)* is its mirror image.
#
# **Exercise 1.** Write that. One formula serves both directions.


# %%
def holds(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """Return how far a condition holds on each value: 0 at `start`, and 1 at `end`."""
    # BEGIN SOLUTION
    return np.clip((values - start) / (end - start), 0, 1)
    # END SOLUTION


# %% tags=["check"]
for values, start, end, expected, hint in [
    ([30, 45, 50], 30, 50, [0, 0.75, 1], "Measure from `start`, in units of `end - start`."),
    ([0, 99], 30, 50, [0, 1], "It stays between 0 and 1."),
    ([35], 50, 30, [0.75], "`start` may be the larger."),
]:
    got = holds(np.array(values), start, end)
    check_close(got, expected, f"holds({values}, {start}, {end})", hint)
check_generated(holds, "holds")

# %% [markdown]
# ## 2. Fit the numbers, evolve the form
#
# A rule adds its *vote*, times how far it holds, to each row's *score*. The chance of class 1 is
# then $p = expit(score)$. The *log loss* is the mean of $-\log p$ on class 1's rows and
# $-\log(1 - p)$ on the others: less is better. Mutation could search for the best vote, but
# calculus is quicker. With $d$ for how far the rule holds and $y$ for the label, Newton's method
# changes the vote by $\sum d (y - p) \, / \sum d^2 p (1 - p)$.
#
# **Exercise 2.** Write that step.


# %%
def newton_step(scores: np.ndarray, degrees: np.ndarray, labels: np.ndarray) -> float:
    """Return what to add to a rule's vote. `degrees` says how far it holds on each row."""
    # BEGIN SOLUTION
    p = expit(scores)
    return np.sum(degrees * (labels - p)) / np.sum(degrees**2 * p * (1 - p))
    # END SOLUTION


# %% tags=["check"]
for degrees, labels, expected, hint in [
    ([1, 1], [1, 1], 2, "A score of 0 gives p = 0.5. Rows of class 1 raise the vote."),
    ([0.5, 0], [0, 1], -4, "The lower sum has the degrees squared."),
]:
    got = newton_step(np.zeros(2), np.array(degrees), np.array(labels))
    check_close(got, expected, f"newton_step([0, 0], {degrees}, {labels})", hint)
got = newton_step(np.log([3]), np.ones(1), np.ones(1))
check_close(got, 4 / 3, "newton_step([log(3)], [1], [1])", "Here p is 0.75, and 1 - p is 0.25.")
check_generated(newton_step, "newton_step")

# %%
degrees, labels, START = holds(X["worst_radius"].to_numpy(), 14, 20), y.to_numpy(), -3


def loss(vote: float) -> float:
    return np.mean(np.logaddexp(0, (START + vote * degrees) * (1 - 2 * labels)))


fitted, mutated, rng = [3.0], [3.0], np.random.default_rng(0)
for _ in range(20):
    fitted.append(fitted[-1] + newton_step(START + fitted[-1] * degrees, degrees, labels))
    mutated.append(min(mutated[-1], mutated[-1] + rng.normal(), key=loss))
_, ax = plt.subplots(layout="constrained")
ax.plot(list(map(loss, fitted)), "o-", label="Newton's method")
ax.plot(list(map(loss, mutated)), "s--", label="Mutate, and keep if better")
ax.set(xlabel="Steps", ylabel="Log loss", xticks=range(0, 21, 5))
ax.legend()
plt.show()

# %% [markdown]
# ## 3. Loss against size
#
# A *term* is one mention of a column. More terms fit the training rows better, and are harder to
# read. A team is on the *front* unless another is no worse on both counts, and better on one.
#
# **Exercise 3.** Find the front.


# %%
def front(terms: list[int], losses: list[float]) -> list[int]:
    """Return the positions of the teams that are on the front, in order."""
    # BEGIN SOLUTION
    teams = list(zip(terms, losses, strict=True))
    return [
        i
        for i, own in enumerate(teams)
        if not any(other != own and other[0] <= own[0] and other[1] <= own[1] for other in teams)
    ]
    # END SOLUTION


# %% tags=["check"]
for terms, losses, expected, hint in [
    ([2, 2], [0.2, 0.2], [0, 1], "An equal is not better."),
    ([1, 2, 3], [0.5, 0.2, 0.3], [0, 1], "Less is better, on both counts."),
    ([2, 2, 3], [0.2, 0.3, 0.2], [0], "A tie on one count and a win on the other is enough."),
]:
    check_close(front(terms, losses), expected, f"front({terms}, {losses})", hint)
check_generated(front, "front")

# %%
lavish = CMGPClassifier(thrift=0.3, random_state=0).fit(X, y)  # Low thrift makes terms cheap.
teams = [lavish.with_terms(n) for n in lavish.front_["terms"] if n]
terms = np.array([team.team_.terms for team in teams])
_, ax = plt.subplots(layout="constrained")
for name, rows, truth, marker in (("Training", X, y, "o"), ("Held-out", X_test, y_test, "^")):
    chances = [team.chances(rows)[np.arange(len(truth)), truth] for team in teams]
    losses = -np.log(chances).mean(axis=1)
    best = sorted(front(terms.tolist(), losses.tolist()), key=lambda i: terms[i])
    (line,) = ax.plot(terms[best], losses[best], label=f"{name} rows: the front")
    ax.scatter(terms, losses, marker=marker, color=line.get_color())
ax.set(xlabel="Terms", ylabel="Log loss", ylim=(0, None))
ax.legend()
plt.show()

# %% [markdown]
# ## 4. Evolution against greedy search
#
# The team grows by greedy steps: each adds whatever helps most at once. Evolution only supplies
# formulas for those steps to choose from, so we can switch it off. In this synthetic table, the
# label is the sign of a product of three columns. Predict which search will find it, and whether
# the two will differ on the tumours.


# %%
def greedy(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: random.Random) -> None:
    presets.tuned(toolbox, iset, rng)
    toolbox.register("nominate", lambda learners: [])


table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 8)), columns=list("abcdefgh"))
planted = train_test_split(table, table.eval("a * c * f > 0"), random_state=0)
for name, (A, A_test, b, b_test) in (("Tumours", (X, X_test, y, y_test)), ("Product", planted)):
    for search, preset in (("greedy steps alone", greedy), ("with evolution", "tuned")):
        model = CMGPClassifier(preset, random_state=0).fit(A, b)
        print(f"{name}, {search}: {model.score(A_test, b_test):.3f}, {model.team_.terms} terms")
print(model.team_)

# %% [markdown]
# ## To discuss
#
# 1. Why can no greedy step start on the product?
# 2. Which team of the front would you give to a doctor? May you quote its held-out loss afterwards?
# 3. Newton's method cannot choose a column. What does that leave for evolution to do?
