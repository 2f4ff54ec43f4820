"""Turning the data of format version 2 into that of version 3."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from deap_cmgp.data.encoding.columns import fingerprint
from deap_cmgp.data.spelling import are_flags
from deap_cmgp.estimators.taught_tables import keys_of
from deap_cmgp.rare_values import Tally
from deap_cmgp.storage.description import Entry

_RETIRED = {"retraining credit", "overlap", "drift"}
_ADDED: dict[str, dict[str, Any]] = {
    "false-positive limit": {"shift": 0.0},  # The team's own scores hold it.
    "rule team": {"balanced": False},  # Its print does not say.
    "instruction set": {
        "addresses": 2,
        "constant_values": None,
        "constant_rate": 1 / 6,
        "start": "zero",
        "precision": None,
    },
    "winner-takes-all team": {"precision": "float32"},
    "voting team": {"precision": "float32"},
    "space": {"blur": 0.0},
    "alarm": {"usual_rows": ()},
    "columns": {"decimal_mark": None, "infinity_is_gap": False, "unused_names": []},
    "stream": {"say": None, "examples_vote": True, "allowance": None},
    "stream classifier": {"examples": True, "allowance": None, "agreement": None},
}


def migrate(content: Any) -> None:
    """Turn the decoded data of a version 2 file into that of version 3, in place."""
    entries = list(_entries(content, set()))
    for entry in entries:
        entry |= deepcopy(_ADDED.get(entry["kind"], {}))
        _derive_fields(entry)
    _spellings(entries)


def _entries(value: Any, visited: set[int]) -> Iterator[Entry]:
    """Yield each object once, after all those that it holds."""
    if isinstance(value, list | tuple | dict) and id(value) not in visited:
        visited.add(id(value))
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _entries(item, visited)
        if isinstance(value, Entry) and "kind" in value:
            yield value


def _derive_fields(entry: Entry) -> None:
    match entry["kind"]:
        case "remembered rows":
            # A label came no sooner than its row, or than those that are remembered before it.
            entry["arrivals"] = np.maximum.accumulate(entry["numbers"] + 1)
        case "classified rows":
            entry["disputed"] = np.zeros(len(entry["numbers"]), bool)
        case "rule team":
            entry["precision"] = "float64" if entry["double_precision"] else "float32"
        case "space":
            ceilings = entry["ceilings"]
            entry["relevance"] = ((ceilings > 0) / len(ceilings)).astype(np.float32)
        case "evolution" if entry["archives"] and entry["archives"][0]["kind"] == "rule archive":
            archive = entry["archives"][0]
            entry |= {"kind": "rule state", "scores": archive["scores"], "front": archive["front"]}
            entry |= {"idle": {}, "waiting": [], "trained_on": "", "inherits": False}
        case "team learner" if entry["team"]["kind"] == "rule team":
            entry["kind"] = "rule learner"
        case "team learner":  # A tuned team of version 1 was marked as if it were of rules.
            entry["kind"] = "retired learner" if entry["takes_cells"] else "thesis learner"
        case "columns":
            entry["tallies"] = entry["unchecked"] = {}
        case "standard encoding" | "unit encoding":
            _tally(entry, [])
        case "stream":
            _stream(entry)
        case "team classifier":
            _team_classifier(entry)
        case "xcs classifier":
            _xcs_classifier(entry)
        case "stream classifier" if entry.get("record"):
            _record(entry["record"], entry["stream"]["memory"])
    if entry["kind"].endswith("classifier") and entry["preprocessing"]:
        _tally(entry["preprocessing"]["encoding"], _tables_held(entry))


def _class_weights(learner: Entry) -> list[float] | None:
    """Return the weight that a team's learner gives each class's rows, or None if it balances."""
    if (given := learner["settings"]["class_weight"]) == "balanced":
        return None
    by_label = given or {}
    return [float(by_label.get(label, 1)) for label in learner["preprocessing"]["labels"]]


def _shares(counts: Any = (), counted: np.ndarray | None = None) -> Entry:
    """Return the entry of the classes' shares. With no `counts`, it says that they are unknown."""
    counts = np.array(counts, float)
    return Entry(kind="class shares", counts=counts, counted=counted, pending=np.empty(0))


def _totals(memory: Entry, by_class: list[float] | None) -> np.ndarray | None:
    """Return how much each class of the remembered rows counts under such class weights."""
    totals = np.bincount(memory["classes"], memory["weights"])
    return None if by_class is None else totals * by_class[: len(totals)]


def _team_classifier(entry: Entry) -> None:
    entry["class_shares"] = entry["learner"] and _shares()
    if not (memory := entry.get("memory")):
        return
    sizes = np.bincount(y := memory["classes"])
    # Of more than 2,000 rows only so many were kept, and of a rare class more than its share.
    is_thinned, kept = len(y) + len(sizes) >= 2000, sizes[sizes > 0]
    if not is_thinned or kept.min() > 2000 // (4 * len(kept)):
        counted = _totals(memory, _class_weights(entry["learner"]))
        entry["class_shares"] = _shares(np.bincount(y, memory["weights"]), counted)


def _xcs_classifier(entry: Entry) -> None:
    entry["class_shares"] = (population := entry["population"]) and _shares()
    if population and (seen := population["rules"]["rows_by_class"]).any():
        most = 2 if population["settings"]["supervised"] else 1  # The most that a row counts.
        entry["class_shares"] = _shares(seen, np.clip(seen.mean(), seen / most, seen * most))


def _stream(entry: Entry) -> None:
    entry.setdefault("false_positive_limit", None)
    entry["class_shares"] = _shares()
    if "memory" not in entry:  # A predictor.
        return
    memory = entry["memory"]
    memory["weights"] = memory["sample_weights"]  # The others had faded.
    entry["first_size"] = len(memory["weights"])
    is_trained_on = ~memory["held_out"] & (memory["weights"] > 0)
    entry["known_classes"] = np.unique(memory["classes"][is_trained_on]).tolist()
    learner = entry["learner"]
    kind = learner.get("kind") if isinstance(learner, Entry) else None
    is_team = kind in ("rule learner", "thesis learner", "retired learner")
    entry["class_weights"] = _class_weights(learner) if is_team else None
    entry["renews_encoding"] = kind == "refitting learner"
    # No query chose the rows without numbers. The stream soon mends what their counts lack.
    y, is_first = memory["classes"], memory["numbers"] < 0
    counts = np.bincount(y, is_first) + 0.5
    counted = _totals(memory, entry["class_weights"])
    if kind == "refitting learner" and (fitted := learner["fitted"]):
        inner = fitted.get("class_shares") and fitted["class_shares"]["counted"]
        counted = None if inner is None else np.bincount(learner["classes"], inner)
    entry["class_shares"] = _shares(counts, counted)
    if kind == "retired learner":
        entry["known_classes"] = []  # A team of version 1 gives way to rules at the next label.
    parts = entry["operator_states"]
    entry["operator_states"] = [part for part in parts if part["kind"] not in _RETIRED]


def _record(record: Entry, memory: Entry) -> None:
    taught = record["taught"]
    record["taught"], record["tables"] = taught[taught[:, 0] >= 0], []
    is_loose = memory["numbers"] < 0
    keys = keys_of(memory["cells"][is_loose].astype(float))
    # Where most rows have a twin, equal cells are no sign that a row has come before.
    if 2 * len(np.unique(keys)) > len(keys):
        rows = {name: memory[name][is_loose] for name in ("classes", "weights")}
        record["tables"] = [Entry(rows, kind="taught rows", keys=keys, start=None, prefix="0")]


def _spellings(entries: list[Entry]) -> None:
    """A model that was fitted in Python took text as it came. One fitted on a file respelled it."""

    def texts_in(*kinds: str) -> dict[float, str]:
        lists = (entry.get("categories", []) for entry in entries if entry["kind"] in kinds)
        return {fingerprint(text): text for texts in lists for text in texts}

    tested = list(texts_in("legend").values())
    texts = texts_in("columns", "unit encoding")
    for entry in entries:
        # A predictor names its categories only here.
        if entry["kind"] == "input" and entry["meaning"] == "category":
            cuts = (entry["name"][i + 1 :] for i, sign in enumerate(entry["name"]) if sign == "=")
            texts |= {fingerprint(text): text for text in cuts}
    for columns in (entry for entry in entries if entry["kind"] == "columns"):
        columns["spellings"] = {}
        # A predictor does not list the spellings that it took for other values.
        matching = "exact" if columns.get("categories") else "literal"
        for i in np.flatnonzero(np.array(columns["hold_text"], bool)).tolist():
            tally = columns["tallies"].get(i, {"common": [], "others": []})
            keys = [*tally["common"], *(key for key, *_ in tally["others"])]
            own = list(dict.fromkeys([*(texts[key] for key in keys if key in texts), *tested]))
            columns["spellings"][i] = Entry(kind="spelling", values=own, matching=matching, gaps=[])
    for entry in entries:
        if entry["kind"] == "stream classifier" and entry["file_layout"]:
            _file_spellings(entry)


def _file_spellings(model: Entry) -> None:
    columns = model["preprocessing"]["encoding"]["columns"]
    names, layout = columns["names"], dict(model["file_layout"])
    first = layout.pop("spellings")
    for i, spelling in columns["spellings"].items():
        own = first.get(names[i], [])
        spelling["values"] = list(dict.fromkeys([*own, *spelling["values"]]))
        spelling |= {"matching": "exact" if are_flags(names[i], own) else "loose", "gaps": ["?"]}
    unused = [name for name in layout["columns"] if name not in names]
    columns |= {"infinity_is_gap": True, "unused_names": unused}
    for holder in filter(None, (model, model.get("record"))):
        holder["file_layout"] = layout


def _tables_held(model: Entry) -> list[np.ndarray]:
    stream = model.get("stream") or {}
    held = model.get("memory"), model.get("sample"), stream.get("memory")
    tables = [rows["cells"] for rows in held if rows]
    if (history := stream.get("history")) and history["ring"]:
        tables.append(history["ring"]["cells"][: history["seen"]])
    return tables


def _tally(encoding: Entry, tables: list[np.ndarray]) -> None:
    """No counts were stored, so a category is common only if the rows that are held show it."""
    columns, tallies = encoding["columns"], {}
    inputs = encoding.get("inputs", [])
    for column in np.flatnonzero(np.array(columns["hold_text"], bool)).tolist():
        named = [i["centre"] for i in inputs if (i["column"], i["meaning"]) == (column, "category")]
        if ranges := encoding.get("ranges", []):
            named = ranges[column]["categories"]
        tally = Tally(others=dict.fromkeys(named, ()))
        for table in tables:
            tally.count(table.astype(float), column)
        others = [[key, *rows] for key, rows in tally.others.items()]
        tallies[column] = Entry(kind="tally", common=sorted(tally.common), others=others)
    columns["tallies"] = columns["unchecked"] = tallies
