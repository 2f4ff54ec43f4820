# %% [markdown]
# # Lab 6: XCS and rare classes
#
# **Aims.** By the end you can read an XCS rule, follow how it learns its worth, and explain why a
# rare class loses its rules and how to protect them.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
from collections.abc import Callable
from itertools import chain

import matplotlib.pyplot as plt
import numpy as np
from deap import base
from matplotlib.patches import Rectangle

from deap_cmgp import xcs
from deap_cmgp.checks import check_close, check_generated

plt.style.use("tableau-colorblind10")


def traffic(rows: int, rare: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return synthetic rows: a board of classes 0 and 1, and a patch of class 2 in its corner."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 2)) * [1, 0.8]
    y = (np.floor(X[:, 0] * 3) + np.floor(X[:, 1] / 0.4)).astype(int) % 2
    is_rare = rng.random(rows) < rare
    X[is_rare], y[is_rare] = rng.uniform(0.85, 1, (is_rare.sum(), 2)), 2
    return X, y


def trained(seed: int = 0) -> xcs.Population:
    """Return traditional XCS after 5,000 rows, of which a tenth are of class 2."""
    settings = xcs.Settings(population_size=200, spread=0.25, balance_deletion=False)
    population = xcs.Population.empty(2, 3, settings, seed)
    return xcs.eaXCS(population, base.Toolbox(), *traffic(5000, 0.1, seed), verbose=False)[0]


# %% [markdown]
# ## 1. Rules
#
# A rule is a box, with a `(low, high)` pair for each feature, and a class. When a row falls in the
# box, the rule predicts the reward for naming its class: 1,000 if that is right, and 0 if not.
# These are the fittest rules that expect a reward.

# %%
population = trained()
rules = [xcs.Rule(population.rules, slot) for slot in range(len(population))]
X, y = traffic(600, rare=0.1, seed=1)

_, ax = plt.subplots(figsize=(7, 5), layout="constrained")
for label, marker in enumerate("o^s"):
    colour = ("#0072B2", "#D55E00", "#009E73")[label]
    ax.scatter(*X[y == label].T, s=10, marker=marker, color=colour, label=f"Class {label}")
    advocates = [rule for rule in rules if rule.action == label and rule.prediction > 900]
    for rule in sorted(advocates, key=lambda rule: rule.fitness)[-4:]:
        low, high = rule.bounds
        ax.add_patch(Rectangle(low, *(high - low), color=colour, alpha=0.2))
ax.legend(loc="upper left", ncols=3)
plt.show()

# %% [markdown]
# **Exercise 1.** Write matching. The ends of an interval are inside it.


# %%
def matches(rule: list[tuple[float, float]], row: list[float]) -> bool:
    """Say whether the row is in the rule's box."""
    # BEGIN SOLUTION
    return all(low <= value <= high for (low, high), value in zip(rule, row, strict=True))
    # END SOLUTION


# %% tags=["check"]
box = [(0.2, 0.6), (0.0, 0.3)]
for row, expected, hint in [
    ([0.4, 0.1], True, "Each value goes with its own pair."),
    ([0.4, 0.5], False, "Every interval must hold, not just one."),
    ([0.1, 0.1], False, "An interval has a lower end too."),
    ([0.6, 0.0], True, "The ends are inside."),
]:
    check_close(matches(box, row), expected, f"matches({box}, {row})", hint)
check_generated(matches, "matches")
print(f"{sum(matches(rule, [0.9, 0.9]) for rule in rules)} rules match (0.9, 0.9).")

# %% [markdown]
# ## 2. Accuracy, not reward
#
# After each use, a rule moves its prediction $p$ towards the reward $R$, and then its error
# $\epsilon$ towards $|R - p|$, each by the share $\beta$ of the way. Low error makes a rule fit.
#
# **Exercise 2.** Write that update.


# %%
def updated(prediction: float, error: float, reward: float, beta: float) -> tuple[float, float]:
    """Return the new prediction and the new error."""
    # BEGIN SOLUTION
    prediction += beta * (reward - prediction)
    return prediction, error + beta * (abs(reward - prediction) - error)
    # END SOLUTION


# %% tags=["check"]
for arguments, expected, hint in [
    ((1000, 50, 1000, 0.2), (1000, 40), "The error shrinks by a fifth."),
    ((500, 0, 0, 0.2), (400, 80), "The error uses the new prediction, and is never negative."),
    ((500, 50, 1000, 0.5), (750, 150), "Both move by `beta`, which is not always 0.2."),
]:
    check_close(updated(*arguments), expected, f"updated{arguments}", hint)
check_generated(updated, "updated")

# %%
_, ax = plt.subplots(layout="constrained")
for strays, line in ((0.2, ":"), (0.01, "--"), (0, "-")):
    estimates = [(500, 250)]
    for is_stray in np.random.default_rng(3).random(300) < strays:
        estimates.append(updated(*estimates[-1], 0 if is_stray else 1000, 0.2))
    ax.plot(np.array(estimates)[:, 1], line, label=f"{strays:.0%}")
ax.axhline(10, color="black", linewidth=0.8)
ax.set(xlabel="Uses", ylabel="Error (below the line, the rule counts as accurate)")
ax.legend(title="Rows of another class in the box", ncols=3, loc="upper center")
ax.set_ylim(0, 600)
plt.show()

# %% [markdown]
# A rule that swallows a rare class looks accurate most of the time.
#
# ## 3. Who gets deleted
#
# When the population is full, a rule is drawn for deletion, in proportion to its *vote*. Rules
# breed only when their rows come by, yet they are on the wheel at every draw. So a class that
# goes quiet is forgotten.
#
# **Exercise 3.** Protect them. Each rule belongs to a group, and stands for some copies. Multiply
# its vote by the square of the number of copies in its whole group.


# %%
def balanced(votes: np.ndarray, groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return the new votes. Groups are numbered from 0."""
    # BEGIN SOLUTION
    return votes * np.bincount(groups, copies)[groups] ** 2
    # END SOLUTION


# %% tags=["check"]
got = balanced(np.array([1.0, 2.0, 1.0]), np.array([0, 0, 2]), np.array([1, 2, 1]))
hint = "Group 0 has 1 + 2 copies, so its factor is 3 squared."
check_close(got, [9, 18, 1], "balanced([1, 2, 1], groups=[0, 0, 2], copies=[1, 2, 1])", hint)
check_generated(balanced, "balanced")


# %%
def voteBalanced(population: xcs.Population) -> np.ndarray:
    rules = population.experienced()
    groups = np.where(rules.prediction > 500, rules.action, 3)  # Group 3 speaks for no class.
    return balanced(xcs.voteDeletion(population), groups, rules.numerosity)


def recalls(votes: Callable, seed: int) -> list[float]:
    """Let class 2 go quiet for 2,000 rows, and test on it every 200."""
    toolbox, population, (rare, _) = base.Toolbox(), trained(seed), traffic(300, 1, seed=99)
    toolbox.register("deletion_votes", votes)
    quiet = xcs.iterXCS(population, toolbox, *traffic(2000, 0, seed + 10), every=200)
    return [np.mean(xcs.vote(population, rare)[:, 2] > 0.5) for _ in chain(["now"], quiet)]


_, ax = plt.subplots(layout="constrained")
for name, votes, line in (("Traditional", xcs.voteDeletion, "o--"), ("Yours", voteBalanced, "s-")):
    means = np.mean([recalls(votes, seed) for seed in range(5)], axis=0)
    ax.plot(range(0, 2001, 200), means, line, label=name)
ax.set(xlabel="Rows since class 2 was last seen", ylabel="Its recall, mean of 5 seeds")
ax.set_ylim(-0.05, 1.05)
ax.legend(title="Deletion")
plt.show()

# %% [markdown]
# The library has this protection as `balance_deletion=True`, which `trained` switched off.
#
# ## To discuss
#
# 1. A rule that always predicts 0, and always gets it, is perfectly fit. What use is it?
# 2. What do the common classes give up for this protection? Measure their recall.
