"""Saving and loading. A model file holds data only, so loading one runs no code."""

import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

from deap_cmgp.estimators import ProgramRegressor
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.storage import container, sharing, version_1, version_2
from deap_cmgp.storage.atomic import FilePath
from deap_cmgp.storage.description import Writer, built, decoded
from deap_cmgp.storage.predictor import Predictor

FORMAT, FORMAT_VERSION = "deap-cmgp", 3
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, tokenize.TokenError, SyntaxError),
    *(LookupError, TypeError, AttributeError, ValueError, RuntimeError, ArithmeticError),
)


def save(model: Any, path: FilePath, *, predictor_only: bool = False) -> None:
    """Write an estimator, or a checkpoint, so that `path` is always either the old or the new file.

    Args:
        model: An estimator. Or a checkpoint: a `cmgp.Evolution`, an `xcs.Population`, a
            `stream.StreamState`, a team, a program, an instruction set, a logbook or a random
            generator, or lists and dicts of these and plain values.
        path: The file to make or replace.
        predictor_only: Whether to write only what a fitted estimator needs to predict, with no row
            of your data. The file then opens as a `Predictor`. A `ProgramRegressor` holds no
            rows, so it is written whole either way.

    Raises:
        TypeError: Some part is code and not data, such as a preset of your own. It is named.
        ValueError: Only the predictor is asked for, of a stream whose labelled rows vote. Save its
            `team_alone()`. Or a predictor or a team would name a rare value of a column that has
            very many, as one from an earlier release may. The column is named. Or the model holds
            an invalid value, and would not open again.
    """
    if isinstance(model, Predictor):
        model, predictor_only = model._model, True
    if isinstance(model, ProgramRegressor) and hasattr(model, "programs_"):
        predictor_only = False
    if not predictor_only:
        substitutes = sharing.substitutes_in_teams(model)
    elif _is_fitted(model):
        model._require_no_rows()
        substitutes = sharing.substitutes_in_predictor(model)
    else:
        name = type(model).__name__
        raise ValueError(f"only a fitted estimator has a predictor, not this {name}")
    writer, parts = Writer(substitutes), {}
    if _is_fitted(model):
        parts["predictor"] = writer.predictor(model)
    if not predictor_only:
        parts["continuation"] = writer.continuation(model)
    header = {"format": FORMAT, "version": FORMAT_VERSION, "parts": list(parts)}
    described = {f"{name}.json": part for name, part in parts.items()}
    members = {"model.json": header, **described, **writer.arrays}
    try:
        _content(members)  # A file that would not open must never replace one that does.
    except _DAMAGE as error:
        raise ValueError(f"cannot store a model that would not open again ({error})") from error
    container.write(Path(path), members)


def load(path: FilePath) -> Any:
    """Read what `save` wrote, in this release or an earlier one.

    Args:
        path: The model file.

    Raises:
        ValueError: The file is damaged, foreign, too large, or from a newer release.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _content(container.read(archive))
        except container.Refusal as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is not a deap-cmgp model file, or is truncated or damaged ({error})"
            ) from error


def _content(members: dict[str, Any]) -> Any:
    header = members["model.json"]
    if header["format"] != FORMAT:
        raise container.Refusal("is not a deap-cmgp model file")
    if header["version"] > FORMAT_VERSION:
        raise container.Refusal(
            f"has format version {header['version']}, from a newer release; this one reads up "
            f"to version {FORMAT_VERSION}, so upgrade deap-cmgp"
        )
    if header["version"] == 1:
        data, can_go_on = version_1.migrated(members), True
    else:
        data, can_go_on = decoded(members), "continuation" in header["parts"]
    if header["version"] <= 2:
        version_2.migrate(data)
    content = built(data, can_go_on=can_go_on)
    return content if can_go_on else Predictor.of(content)


def _is_fitted(model: Any) -> bool:
    return isinstance(model, TableClassifier) and hasattr(model, "preprocessor_")
