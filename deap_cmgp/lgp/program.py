"""The individual."""

import copy
from typing import Any, Self

from deap_cmgp.lgp.instructions import Instruction


class Program(list[Instruction]):
    """A list of instructions: the base class to give to `creator.create`.

    `print` shows its code with inputs as `x0`, `x1` and so on; `listing` uses their names.
    """

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Instructions are immutable, so only the attributes need a deep copy.
        clone = type(self).__new__(type(self))
        clone.extend(self)
        vars(clone).update((name, copy.deepcopy(value, memo)) for name, value in vars(self).items())
        return clone

    def __str__(self) -> str:
        from deap_cmgp.lgp.text import listing

        return listing(self)
