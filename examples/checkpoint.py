"""Stop a run half-way, save it, and resume: the team is that of a run that never stopped."""

import random
import tempfile
from pathlib import Path

from deap import base
from sklearn.datasets import load_digits

from deap_cmgp import lgp, load, presets, rules, save

X, y = load_digits(n_class=4, return_X_y=True)

toolbox = base.Toolbox()
presets.tuned(toolbox, lgp.InstructionSet(X.shape[1]))


def main() -> None:
    random.seed(0)
    state = rules.RuleState(toolbox.population(n=100))
    rules.eaRules(state, toolbox, X, y, ngen=5)

    with tempfile.TemporaryDirectory() as folder:
        # A toolbox is code, so it is not saved: the script that resumes builds it again.
        path = Path(folder, "checkpoint.cmgp")
        save({"state": state, "random": random.getstate()}, path)
        unbroken, _ = rules.eaRules(state, toolbox, X, y, ngen=5, verbose=False)

        checkpoint = load(path)
        random.setstate(checkpoint["random"])
        resumed, _ = rules.eaRules(checkpoint["state"], toolbox, X, y, ngen=5)

    print("The same team:", str(resumed) == str(unbroken))


if __name__ == "__main__":
    main()
