"""Describing the data of format version 2 in version 3. It names none of today's classes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_cmgp.data.encoding.columns import fingerprint
from deap_cmgp.data.spelling import are_flags
from deap_cmgp.estimators.taught_tables import keys_of
from deap_cmgp.rare_values import Tally

Entry = dict[str, Any]

_RETIRED = {"retraining credit", "overlap", "drift"}


def migrated(members: dict[str, Any]) -> dict[str, Any]:
    """Return the members of a version 3 archive that holds what `members` of version 2 do."""
    parts = [members[f"{part}.json"] for part in members["model.json"]["parts"]]
    objects: dict[str, Entry] = {}
    for part in parts:
        for key, entry in part["objects"].items():
            objects.setdefault(key, {}).update(entry)
        part["objects"] = objects
    file = _File(members, objects)
    entries = list(_entries([parts[0]["content"], objects], set()))
    for step, kind in (
        (_remembered_rows, "remembered rows"),
        (_classified_rows, "classified rows"),
        (_rule_team, "rule team"),
        (_geometry, "geometry"),
        (_evolution, "evolution"),
        (_team_learner, "team learner"),
        (_team_classifier, "team classifier"),
        (_xcs_classifier, "xcs classifier"),
        (_stream, "stream"),
        (_stream_classifier, "stream classifier"),
        (_columns, "columns"),
        (_encoding, "standard encoding"),
        (_encoding, "unit encoding"),
        (_estimator, "team classifier"),
        (_estimator, "xcs classifier"),
        (_estimator, "stream classifier"),
    ):
        for entry in entries:
            if entry["kind"] == kind:
                step(entry, file)
    _spellings(entries, file)
    for entry in entries:
        entry |= _ADDED.get(entry["kind"], {})
    return members


_ADDED: dict[str, Entry] = {
    "false-positive limit": {"shift": 0.0},  # The team's own scores hold it.
    "rule team": {"balanced": False},  # Its print does not say.
    "instruction set": {
        "addresses": 2,
        "constant_values": None,
        "constant_rate": 1 / 6,
        "start": "zero",
    },
    "winner-takes-all team": {"precision": "float32"},
    "voting team": {"precision": "float32"},
    "space": {"blur": 0.0},
    "alarm": {"usual_rows": {"tuple": []}},
}


class _File:
    """Looks up the objects and arrays that entries refer to, and adds arrays."""

    def __init__(self, members: dict[str, Any], objects: dict[str, Entry]) -> None:
        self._members, self._objects = members, objects

    def __getitem__(self, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"array"}:
            return self._members[value["array"]]
        is_reference = isinstance(value, dict) and value.keys() == {"object"}
        return self._objects[value["object"]] if is_reference else value

    def array(self, values: np.ndarray) -> Entry:
        self._members[name := f"migrated/{len(self._members)}.npy"] = values
        return {"array": name}


def _entries(value: Any, visited: set[int]) -> Iterator[Entry]:
    """Yield each object once. Those of a migrated version 1 file lie within one another."""
    if isinstance(value, list | dict) and id(value) not in visited:
        visited.add(id(value))
        if isinstance(value, dict) and "kind" in value:
            yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from _entries(item, visited)


def _remembered_rows(entry: Entry, file: _File) -> None:
    # A label came no sooner than its row, or than those that are remembered before it.
    numbers = file[entry["numbers"]]
    entry["arrivals"] = file.array(np.maximum.accumulate(numbers + 1))


def _classified_rows(entry: Entry, file: _File) -> None:
    entry["disputed"] = file.array(np.zeros(len(file[entry["numbers"]]), bool))


def _rule_team(entry: Entry, file: _File) -> None:
    entry["precision"] = "float64" if entry.pop("double_precision") else "float32"


def _geometry(entry: Entry, file: _File) -> None:
    space = file[entry["space"]]
    ceilings = file[space["ceilings"]]
    space["relevance"] = file.array(((ceilings > 0) / len(ceilings)).astype(np.float32))


def _evolution(entry: Entry, file: _File) -> None:
    archives, niches = entry["archives"], entry["niches"]
    for niche in niches:
        file[niche].pop("reopened", None)
    if archives and (archive := file[archives[0]])["kind"] == "rule archive":
        del entry["archives"], entry["niches"]
        entry |= {"kind": "rule state", "scores": archive["scores"], "front": archive["front"]}
        entry |= {"idle": {"dict": []}, "waiting": [], "trained_on": "", "inherits": False}


def _team_learner(entry: Entry, file: _File) -> None:
    if file[entry["team"]]["kind"] == "rule team":
        entry["kind"] = "rule learner"
    else:  # A tuned team of version 1 was marked as if it were of rules.
        entry["kind"] = "retired learner" if entry["takes_cells"] else "thesis learner"


def _class_weights(learner: Entry, file: _File) -> list[float] | None:
    """Return the weight that a team's learner gives each class's rows, or None if it balances."""
    if (given := file[learner["settings"]]["class_weight"]) == "balanced":
        return None
    by_label = dict(given["dict"] if given else ())
    return [float(by_label.get(label, 1)) for label in file[learner["preprocessing"]]["labels"]]


def _shares(file: _File, counts: Any = (), counted: np.ndarray | None = None) -> Entry:
    """Return the entry of the classes' shares. With no `counts`, it says that they are unknown."""
    return {
        "kind": "class shares",
        "counts": file.array(np.array(counts, float)),
        "counted": None if counted is None else file.array(counted),
        "pending": file.array(np.empty(0)),
    }


def _totals(memory: Entry, by_class: list[float] | None, file: _File) -> np.ndarray | None:
    """Return how much each class of the remembered rows counts under such class weights."""
    totals = np.bincount(file[memory["classes"]], file[memory["weights"]])
    return None if by_class is None else totals * by_class[: len(totals)]


def _team_classifier(entry: Entry, file: _File) -> None:
    entry["class_shares"] = entry["learner"] and _shares(file)
    if not (memory := file[entry.get("memory")]):
        return
    sizes = np.bincount(y := file[memory["classes"]])
    # Of more than 2,000 rows only so many were kept, and of a rare class more than its share.
    is_thinned, kept = len(y) + len(sizes) >= 2000, sizes[sizes > 0]
    if not is_thinned or kept.min() > 2000 // (4 * len(kept)):
        counted = _totals(memory, _class_weights(file[entry["learner"]], file), file)
        entry["class_shares"] = _shares(file, np.bincount(y, file[memory["weights"]]), counted)


def _xcs_classifier(entry: Entry, file: _File) -> None:
    entry["class_shares"] = (population := file[entry["population"]]) and _shares(file)
    if population and (seen := file[file[population["rules"]]["rows_by_class"]]).any():
        most = 2 if file[population["settings"]]["supervised"] else 1  # The most that a row counts.
        entry["class_shares"] = _shares(file, seen, np.clip(seen.mean(), seen / most, seen * most))


def _stream(entry: Entry, file: _File) -> None:
    entry.setdefault("false_positive_limit", None)
    entry["class_shares"] = _shares(file)
    if "memory" not in entry:  # A predictor.
        return
    memory = file[entry["memory"]]
    memory["weights"] = memory["sample_weights"]  # The others had faded.
    entry["first_size"] = len(file[memory["weights"]])
    is_trained_on = ~file[memory["held_out"]] & (file[memory["weights"]] > 0)
    entry["known_classes"] = np.unique(file[memory["classes"]][is_trained_on]).tolist()
    learner = file[entry["learner"]]
    kind = learner.get("kind") if isinstance(learner, dict) else None
    is_team = kind in ("rule learner", "thesis learner", "retired learner")
    entry["class_weights"] = _class_weights(learner, file) if is_team else None
    entry["renews_encoding"] = kind == "refitting learner"
    # No query chose the rows without numbers. The stream soon mends what their counts lack.
    y, is_first = file[memory["classes"]], file[memory["numbers"]] < 0
    counts = np.bincount(y, is_first) + 0.5
    counted = _totals(memory, entry["class_weights"], file)
    if kind == "refitting learner" and (fitted := file[learner["fitted"]]):
        inner = fitted.get("class_shares") and file[fitted["class_shares"]["counted"]]
        counted = None if inner is None else np.bincount(file[learner["classes"]], inner)
    entry["class_shares"] = _shares(file, counts, counted)
    if kind == "retired learner":
        entry["known_classes"] = []  # A team of version 1 gives way to rules at the next label.
    parts = entry["operator_states"]
    entry["operator_states"] = [part for part in parts if file[part]["kind"] not in _RETIRED]
    entry |= {"say": None, "examples_vote": True, "allowance": None}


def _stream_classifier(entry: Entry, file: _File) -> None:
    entry |= {"examples": True, "allowance": None, "agreement": None}
    if not (record := file[entry.get("record")]):
        return
    taught, memory = file[record["taught"]], file[file[entry["stream"]]["memory"]]
    record["taught"], record["tables"] = file.array(taught[taught[:, 0] >= 0]), []
    is_loose = file[memory["numbers"]] < 0
    keys = keys_of(file[memory["cells"]][is_loose].astype(float))
    # Where most rows have a twin, equal cells are no sign that a row has come before.
    if 2 * len(np.unique(keys)) > len(keys):
        rows = {name: file.array(file[memory[name]][is_loose]) for name in ("classes", "weights")}
        loose = {"kind": "taught rows", "keys": file.array(keys), "start": None, "prefix": "0"}
        record["tables"] = [loose | rows]


def _columns(entry: Entry, file: _File) -> None:
    entry["tallies"] = entry["unchecked"] = {"dict": []}
    entry |= {"decimal_mark": None, "infinity_is_gap": False, "unused_names": []}


def _spellings(entries: list[Entry], file: _File) -> None:
    """A model that was fitted in Python took text as it came. One fitted on a file respelled it."""

    def texts_in(*kinds: str) -> dict[float, str]:
        lists = (_items(entry.get("categories", [])) for entry in entries if entry["kind"] in kinds)
        return {fingerprint(text): text for texts in lists for text in texts}

    tested = list(texts_in("legend").values())
    texts = texts_in("columns", "unit encoding")
    for entry in entries:
        if (
            entry["kind"] == "input" and entry["meaning"] == "category"
        ):  # A predictor has no others.
            cuts = (entry["name"][i + 1 :] for i, sign in enumerate(entry["name"]) if sign == "=")
            texts |= {fingerprint(text): text for text in cuts}
    for columns in (entry for entry in entries if entry["kind"] == "columns"):
        tallies, spellings = dict(columns["tallies"]["dict"]), []
        # A predictor does not list the spellings that it took for other values.
        matching = "exact" if columns.get("categories") else "literal"
        for i in np.flatnonzero(np.array(_items(columns["hold_text"]), bool)).tolist():
            tally = tallies.get(i, {"common": [], "others": []})
            keys = [*tally["common"], *(key for key, *_ in tally["others"])]
            own = list(dict.fromkeys([*(texts[key] for key in keys if key in texts), *tested]))
            spelling = {"kind": "spelling", "values": own, "matching": matching, "gaps": []}
            spellings.append([i, spelling])
        columns["spellings"] = {"dict": spellings}
    for entry in entries:
        if entry["kind"] == "stream classifier" and entry["file_layout"]:
            _file_spellings(entry, file)


def _file_spellings(model: Entry, file: _File) -> None:
    columns = file[file[file[model["preprocessing"]]["encoding"]]["columns"]]
    names, layout = _items(columns["names"]), dict(model["file_layout"]["dict"])
    first = dict(layout.pop("spellings")["dict"])
    for i, spelling in columns["spellings"]["dict"]:
        own = first.get(names[i], [])
        spelling["values"] = list(dict.fromkeys([*own, *spelling["values"]]))
        spelling |= {"matching": "exact" if are_flags(names[i], own) else "loose", "gaps": ["?"]}
    unused = [name for name in layout["columns"] if name not in names]
    columns |= {"infinity_is_gap": True, "unused_names": unused}
    for holder in filter(None, (model, file[model.get("record")])):
        holder["file_layout"] = {"dict": [list(pair) for pair in layout.items()]}


def _encoding(entry: Entry, file: _File) -> None:
    _tally(entry, file, [])


def _estimator(entry: Entry, file: _File) -> None:
    if preprocessing := file[entry["preprocessing"]]:
        stream = file[entry.get("stream")] or {}
        held = entry.get("memory"), entry.get("sample"), stream.get("memory")
        cells = [file[file[rows]["cells"]] for rows in held if rows]
        if (history := file[stream.get("history")]) and history["ring"]:
            cells.append(file[file[history["ring"]]["cells"]][: history["seen"]])
        _tally(file[preprocessing["encoding"]], file, cells)


def _tally(encoding: Entry, file: _File, tables: list[np.ndarray]) -> None:
    """No counts were stored, so a category is common only if the rows that are held show it."""
    columns, tallies = file[encoding["columns"]], []
    inputs = [file[each] for each in _items(encoding.get("inputs", []))]
    for column in np.flatnonzero(np.array(_items(columns["hold_text"]), bool)).tolist():
        named = [i["centre"] for i in inputs if (i["column"], i["meaning"]) == (column, "category")]
        if ranges := _items(encoding.get("ranges", [])):
            named = _items(file[ranges[column]]["categories"])
        tally = Tally(others=dict.fromkeys(named, ()))
        for table in tables:
            tally.count(table.astype(float), column)
        others = [[key, *rows] for key, rows in tally.others.items()]
        tallies.append(
            [column, {"kind": "tally", "common": sorted(tally.common), "others": others}]
        )
    columns["tallies"] = columns["unchecked"] = {"dict": tallies}


def _items(stored: Any) -> list[Any]:
    return stored["tuple"] if isinstance(stored, dict) else stored
