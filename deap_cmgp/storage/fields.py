"""The types of the schema's fields, beside Python's own."""

import math
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, Field, GetPydanticSchema, StrictBool, ValidationInfo

from deap_cmgp.storage.schema import require

T = TypeVar("T")
# Stored objects are built from the inside out, so a field only has to hold the right class.
Is = Annotated[T, GetPydanticSchema(lambda cls, _: {"type": "is-instance", "cls": cls})]
Flag = StrictBool
Whole = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]
Count = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Whole, Field(ge=1)]
Real = Is[int | float]
Number = Whole | Annotated[float, Field(strict=True, allow_inf_nan=False)]
Amount = Annotated[Number, Field(ge=0)]


def array(dtype: Any, *axes: str | int, least: float = -math.inf, gaps: bool = False) -> Any:
    """Require an array of `dtype`, finite and at `least` so large unless it may have `gaps`.

    An axis is a length, or a name. A name stands for one length throughout an object.
    """

    def checked(value: np.ndarray, info: ValidationInfo) -> np.ndarray:
        require(np.issubdtype(value.dtype, dtype), f"it holds {value.dtype}")
        require(value.ndim == len(axes), f"it has {value.ndim} axes")
        lengths: Any = info.context
        for axis, length in zip(axes, value.shape, strict=True):
            wanted = lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            require(length == wanted, f"it has a length of {length}, and not {wanted}")
        require(gaps or (np.isfinite(value) & (value >= least)).all(), "a number is out of range")
        return value

    return AfterValidator(checked)
