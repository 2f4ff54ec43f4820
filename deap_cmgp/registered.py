"""What has been registered on a toolbox."""

from collections.abc import Callable
from functools import partial
from typing import Any


def flattened(operator: Callable[..., Any]) -> "partial[Any]":
    """Return an operator's function and keywords, however often it has been registered again."""
    keywords: dict[str, Any] = {}
    while isinstance(operator, partial):
        keywords, operator = operator.keywords | keywords, operator.func
    return partial(operator, **keywords)
