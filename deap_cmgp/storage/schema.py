"""How a kind of stored object is declared. `kinds` has the declarations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
import pydantic

KINDS: dict[str, type["Kind"]] = {}
"""Every kind that has been declared, by its stored name."""


@dataclass(frozen=True)
class Written:
    """Marks a field that stores what `source` makes of the whole object, and not an attribute."""

    source: Callable[[Any], Any]


class NotData(TypeError):
    """Raised with a value that cannot be stored."""


class Fields(pydantic.BaseModel):
    """Fields, by their stored names. One that Python reserves ends in an underscore here."""

    model_config = pydantic.ConfigDict(
        alias_generator=pydantic.AliasGenerator(validation_alias=lambda name: name.rstrip("_")),
        arbitrary_types_allowed=True,
        defer_build=True,  # A file holds few of the kinds.
    )

    @classmethod
    @cache
    def places(cls) -> dict[str, tuple[str, Callable[[Any], Any]]]:
        """Return each stored name's attribute, and the function that gets its value to store."""
        places = {}
        for name, field in cls.model_fields.items():
            held_in = field.serialization_alias or name
            sources = (mark.source for mark in field.metadata if isinstance(mark, Written))
            places[name.rstrip("_")] = held_in, next(sources, partial(_value_of, held_in))
        return places

    def by_attribute(self) -> Iterator[tuple[str, Any]]:
        """Yield the checked values, each with its attribute's name."""
        for (held_in, _), (_, value) in zip(self.places().values(), self, strict=True):
            yield held_in, value


class Kind(Fields):
    """One kind of stored object. Its own fields are those that a predictor holds of it.

    A subclass gives its stored `name`, the class that it is `of`, and whether it describes that
    class's `subclasses` too.
    """

    described: ClassVar[Any]
    has_subclasses: ClassVar[bool]

    class ToGoOn(Fields):
        """What only further learning needs. These attributes are absent from a predictor."""

    def __init_subclass__(cls, name: str = "", of: Any = None, subclasses: bool = False) -> None:
        if name:
            KINDS[name], cls.described, cls.has_subclasses = cls, of, subclasses

    def build(self, *_: Any, **attributes: Any) -> Any:
        """Return the object that has these attributes."""
        return bare(self.described, **attributes)

    def check(self, built: Any, /) -> None:
        """Raise ValueError unless the object's fields agree with one another."""

    def check_to_go_on(self, built: Any, /) -> None:
        """Do as `check` does, where `ToGoOn` has been loaded too."""


def _value_of(name: str, holder: Any) -> Any:
    is_learned = name.endswith("_")  # An estimator lacks it until it is fitted.
    return getattr(holder, name, None) if is_learned else getattr(holder, name)


def attribute(name: str) -> Any:
    """Name the attribute that holds a field, if it is not called what the file calls it."""
    return pydantic.Field(serialization_alias=name)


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


def below(numbers: Any, limit: int, fault: str) -> None:
    """Raise ValueError with `fault` unless all `numbers` are less than `limit`."""
    require(np.all(np.asarray(numbers) < limit), fault)
