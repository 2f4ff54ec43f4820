"""The terms in which the schema is written: kinds, their fields, and checks of a field's value."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Check = Callable[[Any, dict[str, int]], bool]
"""Takes a value, and the lengths that the same object's other arrays have given to named axes."""


class Field(NamedTuple):
    """Where a stored value lives in memory.

    Attributes:
        attribute: The attribute's name, which is also the keyword given to `Kind.build`.
        check: Says whether a loaded value is valid.
        write: Takes the whole object and returns the value to store, if that is not the attribute.
        read: Turns the stored value, once checked, into the attribute.
    """

    attribute: str
    check: Check
    write: Callable[[Any], Any] | None = None
    read: Callable[[Any], Any] | None = None


@dataclass
class Kind:
    """One kind of stored object. Each field is `stored name: Field`, or the same as a tuple.

    Attributes:
        type: Its class.
        fields: What belongs to the predictor, if a predictor holds the object.
        to_go_on: What only further learning needs. These attributes are absent from a predictor.
        check: Takes the loaded object, and raises ValueError unless its fields agree.
        check_to_go_on: The same, where `to_go_on` has been loaded too.
        build: Makes the object from its attributes. By default they are set on a bare instance.
        has_subclasses: Whether the fields describe any subclass too.
    """

    type: type
    fields: dict[str, Any]
    to_go_on: dict[str, Any] = field(default_factory=dict)
    check: Callable[[Any], Any] | None = None
    check_to_go_on: Callable[[Any], Any] | None = None
    build: Callable[..., Any] | None = None
    has_subclasses: bool = False

    def __post_init__(self) -> None:
        self.fields = {name: Field(*each) for name, each in self.fields.items()}
        self.to_go_on = {name: Field(*each) for name, each in self.to_go_on.items()}


class NotData(TypeError):
    """Raised with a value that cannot be stored."""


def bare(cls: Any, /, **attributes: Any) -> Any:
    """Return an instance that has exactly these attributes, without running its constructor."""
    if issubclass(cls, tuple):
        return cls(**attributes)
    instance = cls.__new__(cls)
    vars(instance).update(attributes)
    return instance


def require(condition: Any, fault: str) -> None:
    """Raise ValueError with `fault` unless `condition` holds."""
    if not condition:
        raise ValueError(fault)


def of(*types: Any) -> Check:
    """Accept an instance of any of `types`, among which None stands for itself."""
    classes = tuple(type(None) if each is None else each for each in types)
    return lambda value, axes: isinstance(value, classes)


def whole(least: float = -math.inf) -> Check:
    """Accept an integer of at least `least`, that fits in 64 bits."""
    return lambda value, axes: (
        isinstance(value, int | np.integer) and max(least, -(2**63)) <= int(value) < 2**63
    )


def number(least: float = -math.inf) -> Check:
    """Accept a finite number of at least `least`."""
    return lambda value, axes: REAL(value, axes) and least <= value and math.isfinite(value)


def optional(check: Check) -> Check:
    """Accept None, or what `check` does."""
    return lambda value, axes: value is None or check(value, axes)


def each(check: Check, axis: str = "") -> Check:
    """Accept a list or tuple whose items pass `check`, and whose length is that of `axis`."""
    return lambda value, axes: (
        isinstance(value, list | tuple)
        and (not axis or axes.setdefault(axis, len(value)) == len(value))
        and all(check(item, axes) for item in value)
    )


def values(check: Check) -> Check:
    """Accept a dict whose values pass `check`."""
    return lambda value, axes: isinstance(value, dict) and each(check)(list(value.values()), axes)


def array(dtype: Any, *shape: str | int, least: float = -math.inf, gaps: bool = False) -> Check:
    """Accept an array of `dtype`, finite unless it may have `gaps`. A named axis has one length."""

    def check(value: Any, axes: dict[str, int]) -> bool:
        if not isinstance(value, np.ndarray) or value.ndim != len(shape):
            return False
        lengths = zip(shape, value.shape, strict=True)
        wanted = [
            axes.setdefault(axis, n) if isinstance(axis, str) else axis for axis, n in lengths
        ]
        is_valid = np.issubdtype(value.dtype, dtype) and list(value.shape) == wanted
        return is_valid and (gaps or bool((np.isfinite(value) & (value >= least)).all()))

    return check


def below(numbers: Any, limit: int, fault: str) -> None:
    """Raise ValueError with `fault` unless all `numbers` are less than `limit`."""
    require(np.all(np.asarray(numbers) < limit), fault)


ANY, TEXT, FLAG, REAL = of(object), of(str), of(bool), of(int, float, np.number)
COUNT, NUMBER = whole(0), number()
