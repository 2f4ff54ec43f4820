# %% [markdown]
# # Lab 5: drift
#
# **Aims.** By the end you can say what entropy, behaviour and novelty can each see, measure what a
# label buys, and write a change detector of your own.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import random

import matplotlib.pyplot as plt
import numpy as np
from deap import base

from deap_cmgp import CMGPClassifier, StreamClassifier, lgp, presets, stream
from deap_cmgp.checks import attempt, check_close, check_detector, check_generated
from deap_cmgp.data import drifting_stream
from deap_cmgp.experiments import plot_timeline, replay, score_alarms

plt.style.use("tableau-colorblind10")
FIRST_ROWS, WINDOW = 500, 100


def small_team(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: random.Random) -> None:
    """The thesis's learner, with three programs a class."""
    presets.thesis(toolbox, iset, rng)
    toolbox.register("archive", toolbox.archive, max_learners=3)


# %% [markdown]
# ## 1. Three signals
#
# Three synthetic streams change at row 2,000. In two of them, a cluster of rows moves. In the
# third, the rows stay where they are and a cluster's *label* changes. A frozen model watches three
# signals:
#
# - **Entropy** compares two windows of rows and labels: 1 if they are alike, and less if not.
# - **Behaviour** is the winning membership: how well any program recognises a row.
# - **Novelty** grows with the distance to the nearest labelled row.
#
# Predict which signals will move in each stream, before you run the cell.

# %%
streams = [("abrupt", 0), ("abrupt", 2), ("labels", 2)]
_, axes = plt.subplots(3, 3, figsize=(12, 6), layout="constrained", sharex=True, sharey="row")
for column, (kind, seed) in zip(axes.T, streams, strict=True):
    table, _ = drifting_stream(kind, seed, n_changes=1, train_rows=FIRST_ROWS)
    X_first, X = np.split(table.drop(columns=["label", "block"]).to_numpy(), [FIRST_ROWS])
    y_first, y = np.split(table["label"].to_numpy(), [FIRST_ROWS])
    frozen = StreamClassifier(CMGPClassifier(small_team), budget=0, random_state=0)
    frozen.fit(X_first, y_first).run(X)
    seen, ends = frozen.state_.history.last(len(X)), np.arange(WINDOW, len(X) + 1, WINDOW)
    windows = [(X[end - WINDOW : end], y[end - WINDOW : end]) for end in ends]

    column[0].plot(ends[1:], list(map(stream.window_entropy, windows, windows[1:])))
    column[1].plot(ends, seen.membership.reshape(-1, WINDOW).mean(axis=1))
    column[2].plot(ends, seen.novelty.reshape(-1, WINDOW).mean(axis=1))
    for ax, name in zip(column, ("Entropy", "Behaviour", "Novelty"), strict=True):
        ax.axvline(2000, color="black", linestyle=":")
        ax.set(ylabel=name)
    column[0].set(title=f"Rows move (seed {seed})" if kind == "abrupt" else "Only labels change")
    column[2].set(xlabel="Row")
plt.show()

# %% [markdown]
# Behaviour sees a move only if the rows land where no program recognises them. The second stream
# was chosen to show that, and most seeds are like the first.
#
# **Exercise 1.** Write the heart of the entropy filter. The rows of two windows have been sorted
# into cells; `old` and `new` are each window's shares of them. For each cell that has any rows,
# let $q = old / (old + new)$. Return the sum of $(old + new) / 2 \cdot H(q)$, where
# $H(q) = -q \log_2 q - (1 - q) \log_2 (1 - q)$, and $H(0) = H(1) = 0$.


# %%
def entropy(old: list[float], new: list[float]) -> float:
    """Return 1 for equal windows, down to 0 for windows that share no cell."""
    # BEGIN SOLUTION
    cells = [(o + n, o / (o + n)) for o, n in zip(old, new, strict=True) if o and n]
    return sum(-both / 2 * (q * np.log2(q) + (1 - q) * np.log2(1 - q)) for both, q in cells)
    # END SOLUTION


# %% tags=["check"]
for old, new, expected, hint in [
    ([0.5, 0.5], [0.5, 0.5], 1, "H is positive, its logs are to base 2, and cells have weights."),
    ([1, 0, 0], [0, 1, 0], 0, "Skip a cell that either window leaves empty."),
    ([1, 0], [0.5, 0.5], 0.68872, "The first cell has q = 2/3 and a weight of 0.75."),
]:
    got = attempt(f"On {old} and {new}", entropy, old, new, hint=hint)
    check_close(got, expected, f"entropy({old}, {new})", hint)
check_generated(entropy, "entropy")

# %% [markdown]
# ## 2. What a label buys
#
# An alarm mends nothing: only labels do. The active method may ask for a share of them, its budget.
#
# **Exercise 2.** Write the score for comparing budgets. The *detection rate* is the mean, over the
# classes in `labels`, of the share of that class's rows that were predicted correctly.


# %%
def detection_rate(labels: np.ndarray, predictions: np.ndarray) -> float:
    """Return the mean recall of the classes."""
    # BEGIN SOLUTION
    return np.mean([np.mean(predictions[labels == label] == label) for label in set(labels)])
    # END SOLUTION


# %% tags=["check"]
for labels, predictions, expected, hint in [
    ([0, 0, 0, 1], [0, 0, 0, 0], 0.5, "Each true class counts once: 3 of 3 rows, and 0 of 1."),
    ([0, 0, 2, 2], [0, 1, 2, 2], 0.75, "Only classes that are in `labels` count."),
]:
    got = detection_rate(np.array(labels), np.array(predictions))
    check_close(got, expected, f"detection_rate({labels}, {predictions})", hint)
check_generated(detection_rate, "detection_rate")

# %%
_, ax = plt.subplots(layout="constrained")
for kind, line in (("new-class", "o-"), ("labels", "s--")):
    table, _ = drifting_stream(kind, block_rows=1500)
    models = [StreamClassifier(budget=budget, random_state=0) for budget in (0, 0.002, 0.01, 0.05)]
    reports = [replay(model, table, block="block") for model in models]
    rates = [detection_rate(report.labels, report.predictions) for report in reports]
    ax.plot([len(report.requested) for report in reports], rates, line, label=kind)
ax.set(xlabel="Labels used, of 4,500 rows", ylabel="Detection rate")
ax.legend(title="Kind of change")
plt.show()

# %% [markdown]
# ## 3. A detector of your own
#
# A detector is called every 50 rows with the stream's `state`. It returns None, or
# `state.alarm("a name")`. `state.history.last(n)` has the newest rows' `novelty`, `membership` and
# `confidence`. Whatever it must remember goes in the dict `state.notes`.
#
# **Exercise 3.** A row is novel when its novelty is above 0.5, as about 3% are when nothing has
# changed. Raise an alarm when too many of the newest rows are novel. How many is too many? The
# check allows two false alarms in 3,000 steady rows. Then half of the rows move, and you must raise
# an alarm within 500 rows. Change nothing in `state` but its notes, and use no random numbers.


# %%
def detectMine(state: stream.StreamState) -> stream.Alarm | None:
    """Return an alarm if the stream has changed."""
    # BEGIN SOLUTION
    if np.mean(state.history.last(50).novelty > 0.5) > 0.18:
        return state.alarm("mine")
    return None
    # END SOLUTION


# %% tags=["check"]
check_detector(detectMine)


# %%
def mine(toolbox: base.Toolbox, rng: random.Random) -> None:
    presets.baseline(toolbox, rng)  # After an alarm, it labels the newest window and retrains.
    toolbox.register("detect", detectMine)


table, changes = drifting_stream("abrupt", n_changes=3)
for method in ("ent", "bv-gp", "active", mine):
    model = StreamClassifier(CMGPClassifier(), method, spacing=50, random_state=0)
    report = replay(model, table, block="block")
    name, score = getattr(method, "__name__", method), score_alarms(report.alarms, changes)
    print(f"{name}: {report.detection_rate:.3f} on {report.label_share:.1%} of labels; {score}")
plot_timeline(report)
plt.show()

# %% [markdown]
# ## 4. How well, or by whom?
#
# The thesis's Bv-GP watches *how well* the best program recognises a row. In a large team, some
# program nearly always does. Bv-pattern has the same learner and labels, but watches *which*
# programs recognise the row. Predict which of them will notice a new class.

# %%
table, changes = drifting_stream("new-class", n_changes=1)
for method in ("bv-gp", "bv-pattern"):
    report = replay(StreamClassifier(method=method, random_state=0), table, block="block")
    print(f"{method}: {report.detection_rate:.3f}; {score_alarms(report.alarms, changes)}")

# %% [markdown]
# ## To discuss
#
# 1. Could any detector that sees no label find the change in the third stream?
# 2. In part 1, allow 50 programs a class. Why does behaviour now miss both moves?
# 3. Lower your threshold until false alarms appear. What does each one cost, and what is gained?
#    Put the threshold back before you hand in.
