"""A rule's condition on one column, in words. One that excludes nothing is the empty string."""

from math import isfinite


def interval_text(name: str, least: float, most: float) -> str:
    """Return a condition on a number.

    >>> interval_text("age", 18, float("inf"))
    'age >= 18'
    """
    if isfinite(least) and isfinite(most):
        return f"{least:.6g} <= {name} <= {most:.6g}"
    if isfinite(least):
        return f"{name} >= {least:.6g}"
    return f"{name} <= {most:.6g}" if isfinite(most) else ""


def set_text(name: str, admitted: dict[str, bool]) -> str:
    """Return a condition on a category. The last of `admitted` stands for all unlisted ones.

    >>> set_text("protocol", {"tcp": True, "udp": False, "any other": True})
    'protocol not in {udp}'
    """
    inside = list(admitted.values())
    negate = inside[-1] and sum(inside) > len(inside) / 2
    listed = ", ".join(value for value, is_inside in admitted.items() if is_inside != negate)
    return "" if all(inside) else f"{name} {'not in' if negate else 'in'} {{{listed}}}"
