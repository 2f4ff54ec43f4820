"""The schema: every kind of object that a model file can hold, declared by importing its module.

Stored names are the format, and `docs/api/file-format.md` lists them. Classes and attributes are
not: to rename one, change its line here. To change a stored name or meaning, migrate older files.
"""

from typing import Any

# These import the other modules.
from deap_cmgp.storage.kinds import estimators, general  # noqa: F401
from deap_cmgp.storage.schema import KINDS

_NAMES = {kind.described: name for name, kind in KINDS.items()}
_FAMILIES = {kind.described: name for name, kind in KINDS.items() if kind.has_subclasses}


def kind_of(value: Any) -> str | None:
    """Return the stored name of the kind that describes `value`, if there is one."""
    families = (name for cls, name in _FAMILIES.items() if isinstance(value, cls))
    return _NAMES.get(type(value)) or next(families, None)
