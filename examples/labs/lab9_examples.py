# %% [markdown]
# # Lab 9: examples and rules on a stream
#
# **Aims.** By the end you can say how labelled examples and a team of rules share one vote, how
# each earns its say, and what you give up to have a model of rules alone.
#
# Run the cells in order. Fill in each gap, then run the check below it.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax

from deap_cmgp import StreamClassifier
from deap_cmgp.checks import attempt, check_close, check_generated
from deap_cmgp.data import drifting_stream
from deap_cmgp.experiments import plot_explanation

plt.style.use("tableau-colorblind10")
rng = np.random.default_rng(0)

# %% [markdown]
# ## 1. The vote of the examples
#
# Evolving rules takes time, but remembering a labelled row does not. So a stream's model keeps such
# rows as *examples*, and each of them pulls a new row towards its own class:
#
# $$pull = \frac{1}{\big((distance + blur) \, (1 + age / span)\big)^8}$$
#
# The *blur* keeps an example that is very near from having the whole vote. An example that is
# *span* rows old pulls as if it were twice as far away. If the span is `np.inf`, age has no effect.
#
# **Exercise 1.** Write the vote on one row. The three arrays have an entry for each example, and
# each label is 0 or 1. Every example votes, and a class may have none.


# %%
def example_share(
    distances: np.ndarray, ages: np.ndarray, labels: np.ndarray, blur: float, span: float
) -> float:
    """Return class 1's share of the sum of all the pulls."""
    # BEGIN SOLUTION
    pulls = 1 / ((distances + blur) * (1 + ages / span)) ** 8
    return pulls[labels == 1].sum() / pulls.sum()
    # END SOLUTION


# %% tags=["check"]
for *arrays, blur, span, expected, hint in [
    ([1, 1, 1], [0, 0, 0], [1, 0, 1], 1, 50, 2 / 3, "Divide class 1's sum by the sum of all."),
    (
        [0, 1],
        [0, 0],
        [0, 1],
        1,
        50,
        1 / 257,
        "Add the blur first. The nearer one pulls harder: 1 against 1 / 2**8.",
    ),
    ([0, 0], [0, 50], [0, 1], 1, 50, 1 / 257, "The power of 8 applies to the age's factor too."),
    ([0, 2], [20, 0], [0, 1], 2, 20, 0.5, "Use `blur` and `span`: both products are 4."),
    ([0, 0], [0, 50], [0, 1], 1, np.inf, 0.5, "With an infinite span, `age / span` is 0."),
    ([1], [0], [0], 1, 50, 0, "Class 1 may have no example."),
]:
    case = f"example_share{(*arrays, blur, span)}"
    arguments = np.array(arrays[0], float), np.array(arrays[1], float), np.array(arrays[2])
    got = attempt(f"On {case}", example_share, *arguments, float(blur), float(span), hint=hint)
    check_close(got, expected, case, hint)
check_generated(example_share, "example_share")

# %% [markdown]
# Two synthetic clusters were labelled 1,000 rows ago. They have since swapped classes, and each has
# had one new label. Predict how much of the map those two labels win, under each span.

# %%
labels, ages = np.r_[[0] * 30, [1] * 30, 1, 0], np.r_[[1000.0] * 60, 0, 0]
centres = np.array([[-0.6, 0], [0.6, 0]])
points = np.r_[rng.normal(centres[labels[:60]], 0.2), centres]
across, up = np.meshgrid(np.linspace(-1.3, 1.3, 40), np.linspace(-0.8, 0.8, 25))
gaps = np.linalg.norm(np.c_[across.flat, up.flat][:, None] - points, axis=2)

figure, axes = plt.subplots(1, 3, figsize=(12, 3.2), layout="constrained", sharey=True)
for ax, span in zip(axes, (np.inf, 1000.0, 50.0), strict=True):
    votes = [example_share(own.copy(), ages.copy(), labels, 0.1, span) for own in gaps]
    mesh = ax.pcolormesh(across, up, np.reshape(votes, up.shape), cmap="PuOr_r", vmin=0, vmax=1)
    for label, marker in enumerate("o^"):
        own, style = labels == label, {"marker": marker, "c": "white", "edgecolors": "black"}
        ax.scatter(*points[own].T, np.where(ages[own], 20, 130), label=f"Class {label}", **style)
    ax.set(title=f"Span {span:g}")
figure.legend(*ax.get_legend_handles_labels(), title="Large: new", loc="outside left center")
figure.colorbar(mesh, ax=axes, label="Class 1's share")
plt.show()

# %% [markdown]
# A short span follows a change at once, but it trusts a single label. So the library counts the
# pulls under all three spans. It also scales them, so that a class gains nothing from being common.
#
# ## 2. One vote from several voters
#
# The team of rules is one more voter. Each voter gives every class a *share*, and has a *say*. A
# class's score is the sum, over the voters, of $say \cdot \ln(share + 0.1 / classes)$, where
# *classes* is the number of classes. The probabilities are the `softmax` of the scores, which is
# $e^{score}$, scaled so that they sum to 1.
#
# **Exercise 2.** Write that vote. `shares` has a row for each voter and a column for each class.
# The says need not sum to 1: use them as they are.


# %%
def whole_vote(shares: np.ndarray, says: np.ndarray) -> np.ndarray:
    """Return a probability for each class."""
    # BEGIN SOLUTION
    return softmax(says @ np.log(shares + 0.1 / shares.shape[1]))
    # END SOLUTION


# %% tags=["check"]
for shares, says, expected, hint in [
    ([[0.5, 0.5]], [1], [0.5, 0.5], "Sum over the voters, and return the softmax of the scores."),
    (
        [[1, 0]],
        [1],
        [21 / 22, 1 / 22],
        "Add 0.1 / classes, which are the columns, to get 1.05 and 0.05. Take natural logs.",
    ),
    ([[1, 0]], [2], [441 / 442, 1 / 442], "A say multiplies the log, and is used as it is."),
    ([[1, 0], [0, 1]], [2, 1], [21 / 22, 1 / 22], "Add up the voters' logs, each times its say."),
    ([[1, 0, 0]], [1], [31 / 33, 1 / 33, 1 / 33], "With three classes, add 0.1 / 3."),
]:
    case, arguments = (
        f"whole_vote({shares}, {says})",
        (np.array(shares, float), np.array(says, float)),
    )
    check_close(attempt(f"On {case}", whole_vote, *arguments, hint=hint), expected, case, hint)
check_generated(whole_vote, "whole_vote")

# %% [markdown]
# After a change, the team may be quite sure of class 0, and wrong. At first it has a say of 0.45,
# and the examples' ageless count has 0.55. Predict whether those examples can overrule it.

# %%
sureness = np.linspace(0, 1, 101)
_, ax = plt.subplots(layout="constrained")
for says, line in (([0.1, 0.9], "--"), ([0.45, 0.55], "-"), ([0.7, 0.3], ":")):
    votes = [whole_vote(np.array([[1, 0], [1 - s, s]]), np.array(says))[1] for s in sureness]
    ax.plot(sureness, votes, line, label=f"{says[0]} and {says[1]}")
ax.axhline(0.5, color="black", linewidth=0.8)
ax.set(xlabel="The examples' share for class 1", ylabel="The whole vote's probability of class 1")
ax.legend(title="Says of the team and the examples")
plt.show()

# %% [markdown]
# ## 3. Earning a say
#
# Each label judges the vote that its row got. `logs` holds the logarithms of part 2, with a row for
# each voter, so the vote was `p = softmax(says @ logs)`. A voter's *lead* is its log for the true
# class, less the mean of its logs weighted by `p`. It is positive if the voter helped.
#
# **Exercise 3.** Add `rate` times its lead to each voter's say. Work out `p` once, from the old
# says. A say that would fall below 0 becomes 0, and the says are not scaled afterwards.


# %%
def new_says(says: np.ndarray, logs: np.ndarray, label: int, rate: float) -> np.ndarray:
    """Return each voter's say after a row of class `label`."""
    # BEGIN SOLUTION
    leads = logs[:, label] - logs @ softmax(says @ logs)
    return np.maximum(says + rate * leads, 0)
    # END SOLUTION


# %% tags=["check"]
opposed = [[0, -2], [-2, 0]]  # Voter 0 is for class 0, and voter 1 is for class 1.
for says, logs, label, rate, expected, hint in [
    ([0.5, 0.5], opposed, 0, 0.1, [0.6, 0.4], "Add the leads, of +1 and -1. Work out p only once."),
    ([0.5, 0.5], opposed, 1, 0.2, [0.3, 0.7], "Use `label` and `rate`."),
    ([1, 1], opposed, 0, 0.1, [1.1, 0.9], "Do not scale the says, or cap them at 1."),
    ([0.5, 0.5], opposed, 0, 1, [1.5, 0], "No say falls below 0."),
    ([0], [[-1, -3]], 0, 1, [1], "`logs` has a column for each class, and p depends on the says."),
    ([1], [[0, -1]], 0, 1, [1.268941], "Weight the mean by p, which is 0.731 and 0.269 here."),
]:
    case = f"new_says({says}, {logs}, {label}, {rate})"
    arguments = np.array(says, float), np.array(logs, float), label, rate
    check_close(attempt(f"On {case}", new_says, *arguments, hint=hint), expected, case, hint)
check_generated(new_says, "new_says")

# %% [markdown]
# In this simulation, both voters are right on nine labels in ten. For the middle third of the
# labels, the team is out of date and only guesses. Predict what becomes of its say.

# %%
history = [np.array([0.45, 0.55])]
for team_skill in np.repeat([0.9, 0.5, 0.9], 200):
    is_right = rng.random((2, 1)) < [[team_skill], [0.9]]
    logs = np.log(np.where(is_right, [0.9, 0.1], [0.1, 0.9]) + 0.05)  # The true class is 0.
    history.append(np.array(new_says(history[-1].copy(), logs, 0, 0.05)))

_, ax = plt.subplots(layout="constrained")
ax.axvspan(200, 400, color="0.9", label="The team only guesses")
for says, name, line in zip(np.transpose(history), ("Team", "Examples"), ("--", "-"), strict=True):
    ax.plot(says, line, label=name)
ax.set(xlabel="Labels", ylabel="Say", ylim=(0, None))
ax.legend()
plt.show()

# %% [markdown]
# The library follows the same leads, with a Kalman filter to choose the size of each step. It also
# gives a team that has just been retrained at least its first say again.
#
# ## 4. Who answers after a change?
#
# In these synthetic streams, a cluster jumps to a new place and to the other class every 500 rows.
# The model asks for the labels that it wants. `allowance` rations the retraining of the team, and 0
# forbids it. With `examples=False`, the examples still teach the team, but they do not vote.
#
# Predict which recovers first, the whole model or its team, and what happens with no allowance.

# %%
FIRST_ROWS, BLOCK, STEP, STREAMS = 300, 500, 50, range(3)


def follow(seed: int, allowance: float) -> tuple[StreamClassifier, np.ndarray, list[list[float]]]:
    """Return the model, its stream, and the accuracy with and without examples on each step."""
    table, _ = drifting_stream("abrupt", seed, n_changes=3, block_rows=BLOCK, train_rows=FIRST_ROWS)
    X_first, X = np.split(table.drop(columns=["label", "block"]).to_numpy().round(1), [FIRST_ROWS])
    y_first, y = np.split(table["label"].to_numpy(), [FIRST_ROWS])
    model, accuracies = StreamClassifier(allowance=allowance, random_state=seed), []
    model.fit(X_first, y_first)
    for rows in np.arange(len(X)).reshape(-1, STEP):
        answers = [model.set_params(examples=vote).predict(X[rows]) for vote in (False, True)]
        accuracies.append(np.mean(answers == y[rows], axis=1))
        model.run(X[rows], oracle=lambda asked: y[asked])  # Only now does it learn from them.
    return model, X, accuracies


_, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
for ax, allowance in zip(axes, (1, 0), strict=True):
    models, streams, accuracies = zip(*(follow(seed, allowance) for seed in STREAMS), strict=True)
    by_change = np.reshape(accuracies, (len(STREAMS), 4, -1, 2))[:, 1:]  # Block 0 has no change.
    team, whole = by_change.mean(axis=(0, 1)).T
    ax.plot(range(0, BLOCK, STEP), whole, "o-", label="The whole model")
    ax.plot(range(0, BLOCK, STEP), team, "s--", label="Its team by itself")
    ax.set(title=f"allowance={allowance}", xlabel="Rows since the change")
    print(f"allowance={allowance}: the whole model {whole.mean():.3f}, its team {team.mean():.3f}")
axes[0].set(ylabel=f"Accuracy on the next {STEP} rows, mean of {3 * len(STREAMS)} changes")
axes[0].legend()
plt.show()

# %% [markdown]
# A label counts as an example from the next row on. The team is compared with the whole model only
# now and then, and is retrained if it has fallen clearly behind. So it follows later, and may stay
# a little worse.
#
# ## 5. Reading the model
#
# Of the models with no allowance, take the one whose team is furthest behind. `model.explain` lists
# all that adds to each class's score. Here it is drawn for a recent row on which the examples
# overrule the team. The team's lines are `(start)` and any rule that holds. The *habit* is a
# correction: without it, the counts by age would favour whichever class is labelled most.

# %%
model, X = min(zip(models, streams, strict=True), key=lambda pair: pair[0].examples_.agreement)
print(model.examples_)
overruled = X[model.deciding_rules(X) == "(examples)"]
plot_explanation(model, overruled[-1:], most=6)
plt.show()

# %% [markdown]
# Exported code holds no rows, so it cannot give this model's answers. `team_alone()` returns a copy
# whose team has been brought up to date, and which predicts by that team only. Predict how often
# it agrees with the whole model.

# %%
alone = model.team_alone()
print(f"It agrees on {alone.agreement_:.1%} of recent rows.", alone.team_, sep="\n")

# %% [markdown]
# ## To discuss
#
# 1. Suppose that the 0.1 of part 2 were 0. What could the examples then do against a sure team?
# 2. With no allowance, the whole model does just as well here. Why retrain the team at all?
# 3. Is `agreement_` an accuracy? When would you use `examples=False` from the start instead?
