"""The individual."""

import copy
from typing import Any, Self

from deap import base

from deap_cmgp.lgp.instructions import Instruction


class Program(list[Instruction]):
    """A list of instructions: the base class to give to `creator.create`.

    `print` shows its code with inputs as `x0`, `x1` and so on; `listing` uses their names.
    """

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Instructions are immutable, so only the attributes need a deep copy.
        clone = type(self).__new__(type(self))
        clone.extend(self)
        for name, value in vars(self).items():
            # Calling a fitness's own method directly takes half the time of `copy.deepcopy`.
            is_fitness = isinstance(value, base.Fitness)
            setattr(
                clone, name, value.__deepcopy__(memo) if is_fitness else copy.deepcopy(value, memo)
            )
        return clone

    def __str__(self) -> str:
        from deap_cmgp.lgp.text import listing

        return listing(self)
