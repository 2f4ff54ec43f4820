# %% [markdown]
# # Lab 2: sigmoid against Gaussian
#
# **Aims.** By the end you can build the canonical GP classifier, say how CMGP's wrapper differs,
# and make a classifier admit that it has never seen anything like a row.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random

import matplotlib.pyplot as plt
import numpy as np
from deap import algorithms, base, creator, tools
from sklearn.datasets import make_blobs

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.checks import check_close, check_generated
from deap_cmgp.experiments import plot_decision_regions, plot_gp_out

plt.style.use("tableau-colorblind10")
random.seed(0)
iset = lgp.InstructionSet(2, operators=["add", "sub"])

# Synthetic data: two classes to train on, and a fault that no one has seen yet.
X, y = make_blobs(200, centers=[(-1, -1), (1, 1)], cluster_std=0.4, random_state=0)
faults, _ = make_blobs(50, centers=[(4.5, 3.5)], cluster_std=0.3, random_state=0)


def show(team: cmgp.Team) -> None:
    """Draw the last program's outputs and wrapper, and the team's map."""
    _, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
    plot_gp_out(team, len(team) - 1, X, y, left)
    plot_decision_regions(team, X, y, right, margin=1)
    right.scatter(*faults.T, color="black", marker="x", s=14, label="Faults")
    right.legend()
    plt.show()


# %% [markdown]
# ## 1. The canonical classifier
#
# A program maps each row to one number, *gpOut*. The canonical wrapper squashes it with a sigmoid,
# $s = 1 / (1 + e^{-gpOut})$, and calls the row class 1 when $s > 0.5$.
#
# **Exercise 1.** Write its fitness. Outputs can be huge, so clip them to ±30 first.


# %%
def sigmoid_error(outputs: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean of (s - label) squared."""
    # BEGIN SOLUTION
    return np.mean((1 / (1 + np.exp(-outputs.clip(-30, 30))) - labels) ** 2)
    # END SOLUTION


# %% tags=["check"]
for outputs, labels, expected, hint in [
    ([0.0, 0.0], [0, 1], 0.25, "The sigmoid of 0 is 0.5. Square, then take the mean, not the sum."),
    ([-20.0, 20.0], [0, 1], 0, "A large output means class 1: look at the exponent's sign."),
    ([-1e9, np.log(3)], [1, 1], 0.53125, "Square each difference before you average."),
]:
    got = sigmoid_error(np.array(outputs), np.array(labels))
    check_close(got, expected, f"sigmoid_error({outputs}, {labels})", hint)
check_generated(sigmoid_error, "sigmoid_error")

# %%
creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", lgp.Program, fitness=creator.FitnessMin)
toolbox = base.Toolbox()
toolbox.register("execute", lgp.execute, iset=iset)
toolbox.register("evaluate", lambda p: (sigmoid_error(toolbox.execute([p], X)[0], y),))
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", lgp.cxSegment, max_length=6)
toolbox.register("mutate", lgp.mutProgram, iset=iset, max_length=6)

population = [creator.Individual(lgp.genRandom(iset, 2, 6)) for _ in range(100)]
best = tools.HallOfFame(1)
algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=10, halloffame=best, verbose=False)
canonical = cmgp.teamOfOne(best[0], toolbox.execute)
print("gpOut =", lgp.formula(best[0], iset))
show(canonical)

# %% [markdown]
# Strong colour means high membership. The classifier is as sure of the faults as of anything.
#
# ## 2. The Gaussian wrapper
#
# CMGP instead fits a Gaussian to a dense cluster of a program's outputs. Membership is
# $e^{-(gpOut - \mu)^2 / 2\sigma^2}$, so a program speaks only for that cluster.
#
# **Exercise 2.** Write it. Take $\mu$ and $\sigma$ from the cluster, with NumPy's `mean` and `std`.


# %%
def membership(outputs: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """Return each output's membership of the Gaussian that fits `cluster`."""
    # BEGIN SOLUTION
    return np.exp(-((outputs - cluster.mean()) ** 2) / (2 * cluster.std() ** 2))
    # END SOLUTION


# %% tags=["check"]
for outputs, expected, hint in [
    ([1.5], [1], "Membership is 1 at the cluster's mean: this is not a density."),
    ([-1.5, 4.5], [0.60653, 0.60653], "Here `cluster.std()` is 3. Divide by 2 * sigma**2."),
    ([100.0], [0], "It falls away on both sides."),
]:
    got = membership(np.array(outputs), cluster=np.array([0, 0, 0, 0, 7.5]))
    check_close(got, expected, f"membership({outputs}, cluster=[0, 0, 0, 0, 7.5])", hint)
check_generated(membership, "membership")

# %%
toolbox = base.Toolbox()
presets.thesis(toolbox, iset)
toolbox.register("wrap", cmgp.wrapDensest, radius=0.6)
toolbox.register("archive", toolbox.archive, max_learners=2)
gaussians, _ = cmgp.eaCMGP(toolbox.population(100), toolbox, X, y, ngen=20, verbose=False)
gaussians.legend = cmgp.Legend(iset)
print(gaussians)
show(gaussians)

# %% [markdown]
# ## 3. Data that was never seen
#
# **Exercise 3.** Give a team a way to say "I don't know": no program's membership reaches `least`.


# %%
def is_unknown(memberships: np.ndarray, least: float) -> np.ndarray:
    """Take memberships of shape (programs, rows), and return a boolean for each row."""
    # BEGIN SOLUTION
    return memberships.max(axis=0) < least
    # END SOLUTION


# %% tags=["check"]
for table, least, expected, hint in [
    ([[0, 0], [0, 0], [0.2, 0]], 0.1, [False, True], "Answer by column. One program is enough."),
    ([[0.06], [0.06]], 0.1, [True], "Memberships do not add up: look at the highest."),
    ([[0.1]], 0.1, [False], "A membership that equals `least` reaches it."),
    ([[0.3]], 0.5, [True], "Compare with `least`, which is not always 0.1."),
]:
    check_close(is_unknown(np.array(table), least), expected, f"is_unknown({table}, {least})", hint)
check_generated(is_unknown, "is_unknown")

# %%
thresholds = np.linspace(0.01, 0.99, 50)
_, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for ax, name, team in zip(axes, ("Sigmoid", "Gaussians"), (canonical, gaussians), strict=True):
    for rows, label, line in ((X, "Training rows", "-"), (faults, "Faults", "--")):
        shares = [is_unknown(team.memberships(rows), least).mean() for least in thresholds]
        ax.plot(thresholds, shares, line, label=label)
    ax.set(title=name, xlabel="Least membership", ylabel="Share called unknown")
    ax.legend()
plt.show()

# %% [markdown]
# ## To discuss
#
# 1. Where would a row have to lie for the sigmoid to call it unknown?
# 2. The Gaussians' map has bands, not blobs. Why? Move the faults to where the team cannot see
#    them, and run the lab again.
