"""Turning the tagged lists of format version 1 into the data of version 2.

It names release 0.1.0's classes and attributes, and none of today's. What version 2 added and
version 3 has dropped again is left out.
"""

import math
from typing import Any

import numpy as np

from deap_cmgp.storage.description import Entry

Old = dict[str, Any]

_RENAMED = {"div": "aq", "log": "log1p_abs", "sqrt": "sqrt_abs"}
_OPERATORS = "add sub mul aq min max copy abs sqrt_abs log1p_abs exp sin cos"
_BY_OPCODE = dict(enumerate(_OPERATORS.split())) | {128 + i: f"own {i}" for i in range(128)}
_PROGRAMS = {"Program": "program", "Learner": "learner"}
_FITNESSES = {"base.Fitness": "fitness", "Fitness": "thesis fitness", "GainFitness": "gain fitness"}

_WRAPPERS = "classes=labels centres widths"
_TEAM = "programs wrappers class_count=n_classes instruction_set=execute legend"
# A class's kind, and its fields as `new=old`, or as one name where they are the same.
_KINDS = {
    "Columns": ("columns", "names hold_text=is_text found_by_name=named"),
    "Input": ("input", "name column centre unit spread varies"),
    "Encoder": ("standard encoding", "columns inputs"),
    "Scale": ("range", "low high gap categories"),
    "UnitScaler": ("unit encoding", "columns ranges=scales"),
    "Coding": ("preprocessing", "encoding=encoder labels=classes"),
    "InstructionSet": (
        "instruction set",
        "input_names=names registers=n_registers constants drawn_inputs=inputs",
    ),
    "Gaussians": ("gaussians", _WRAPPERS),
    "Sigmoids": ("sigmoids", _WRAPPERS),
    "Legend": ("legend", "instruction_set=iset labels=classes definitions=scalings"),
    "Team": ("winner-takes-all team", _TEAM),
    "VotingTeam": ("voting team", f"{_TEAM} weights biases"),
    "Points": ("points", "inputs=X classes=y"),
    "Archive": ("archive", "class=label points programs wrappers"),
    "Niche": ("niche", "size rank_histogram=histogram progress settled"),
    "Evolution": ("evolution", "population archives niches generation capacity"),
    "Population": ("xcs population", "settings class_count=n_classes rules generator=rng"),
    "Examples": ("remembered rows", "cells=X classes=y numbers=rows ages weights"),
    "Window": (
        "classified rows",
        "numbers=rows cells=X predictions confidences=confidence margins=margin "
        "memberships=membership novelties=novelty classes=labels",
    ),
    "History": ("history", "capacity seen ring"),
    "StreamState": (
        "stream",
        "learner encoding=encoder memory history most_waiting=max_waiting window spacing "
        "trained_at trainings",
    ),
    "Logbook": (
        "logbook",
        "records=items chapters header prints_header=log_header printed=buffindex "
        "widths=columns_len",
    ),
    "CMGPLearner": (
        "team learner",
        "preprocessing=coding instruction_set=iset team generator=rng",
    ),
    "RefitLearner": ("refitting learner", "fitted classes estimator generator=rng"),
    "CMGPClassifier": (
        "team classifier",
        "preprocessing=coding_ learner=learner_ memory=memory_ preset generations "
        "population_size sample_size team_size class_weight seed=random_state jobs=n_jobs",
    ),
    "XCSClassifier": (
        "xcs classifier",
        "preprocessing=coding_ population=population_ variant close_match min_experience distance "
        "population_size mutate_class balance_deletion settings shuffle min_steps "
        "seed=random_state",
    ),
    "StreamClassifier": (
        "stream classifier",
        "preprocessing=coding_ stream=state_ generator=rng_ estimator method budget "
        "rows_per_false_alarm spacing seed=random_state jobs=n_jobs",
    ),
}
_SETTINGS = (
    "population_size beta alpha epsilon_0 nu theta_ga chi mu mutation_step spread theta_del "
    "delta theta_sub mutate_class balance_deletion"
)
_RULES = (
    "bounds classes predictions errors fitnesses set_sizes experiences numerosities timestamps "
    "used_and_steps"
)
_TUPLES = {  # Their fields are in order.
    "Alarm": ("alarm", "row cause columns"),
    "Settings": ("xcs settings", _SETTINGS),
    "Rules": ("xcs rules", _RULES),
}


def migrated(members: dict[str, Any]) -> Any:
    """Return what the members of a version 1 archive hold, as the decoded data of version 2."""
    return _Decoder(members["arrays.bin"]).value(members["model.json"]["content"])


class _Decoder:
    """Turns tagged lists into plain values, with an `Entry` for anything else."""

    def __init__(self, arrays: bytes) -> None:
        self._arrays, self._unread = arrays, len(arrays)
        self._shared: list[Any] = []

    def value(self, packed: Any) -> Any:
        match packed:
            case None | bool() | int() | float() | str():
                return packed
            case ["constant", name]:
                return Entry(named=_constant(*name.split(" ")))
            case ["again", number]:
                return self._shared[number]
        value = self._new(packed)
        self._shared.append(value)
        return value

    def _new(self, packed: Any) -> Any:
        match packed:
            case ["array", dtype, shape, start] if (
                np.dtype(dtype).kind in "biuf" and min(shape, default=0) >= 0
            ):
                flat = np.frombuffer(self._arrays, dtype, math.prod(shape), start)
                self._unread -= flat.nbytes
                if self._unread >= 0:
                    return flat.reshape(shape).astype(flat.dtype.newbyteorder("="))
            case ["list", items]:
                return list(map(self.value, items))
            case ["tuple", items]:
                return tuple(map(self.value, items))
            case ["objects", items]:
                return Entry(cells=list(map(self.value, items)))
            case ["dict", pairs]:
                return {self.value(key): self.value(value) for key, value in pairs}
            case ["Random", state]:
                _, words, gauss = self.value(state)
                words = np.array(words, np.uint32)
                return Entry(kind="python generator", words=words, next_gaussian=gauss)
            case ["Generator", state]:
                return Entry(kind="numpy generator", state=self.value(state))
            case ["RandomState", state]:
                return Entry(kind="numpy legacy generator", state=self.value(state))
            case ["execute", iset]:
                return self.value(iset)
            case ["object", name, items, fields]:
                items = [self.value(item) for item in items or ()]
                return _object(name, items, {k: self.value(v) for k, v in fields.items()})
        raise ValueError(f"unknown entry {str(packed)[:40]}")


def _object(name: Any, items: list[Any], old: Old) -> Any:
    """Return the entry for an object of class `name`. Its parts have been converted already."""
    root = name
    while isinstance(root, list):  # A class that `creator` made.
        root = root[1]
    if root in _PROGRAMS:
        code = list(map(_instruction, items))
        return Entry({"class": _class(name)}, kind="program", code=code, attributes=old)
    if root in _FITNESSES:
        fields = {"class": _class(name), "weighted_values": old.pop("wvalues", ())}
        return Entry(fields, kind="fitness", attributes=old)
    if name == "Classes":
        return old["labels"]
    if name == "Request":
        return tuple(items)
    if name in _TUPLES:
        entry = Entry(zip(_TUPLES[name][1].split(), items, strict=True), kind=_TUPLES[name][0])
    else:
        entry = _renamed(*_KINDS[name], old | {"items": items})
    return Entry(entry | _new_fields(name, old))


def _new_fields(name: str, old: Old) -> Old:
    """Return the fields of version 2 that are not a plain copy of an old attribute."""
    match name:
        case "Columns":
            return {"categories": list(old["texts"].values())}
        case "Input":
            return {"meaning": ("number", "category", "other", "gap", "filled")[old["kind"]]}
        case "UnitScaler":
            return {"categories": [], "indicators": None}  # The columns have them.
        case "InstructionSet":
            operators = [_BY_OPCODE[opcode] for opcode in old["opcodes"]]
            return {"operators": operators, "coefficients": False, "outputs": 1, "memory": False}
        case "Legend":
            return {"categories": [], "preprocessing": None}
        case "Examples":
            n = len(old["y"])
            return {"sample_weights": np.ones(n), "held_out": np.zeros(n, bool)}
        case "Alarm":
            return {"moves": (), "examples": ()}
        case "Settings":
            return {"by_instances": False, "greedy": False, "supervised": False, "specified": 1.0}
        case "Rules":
            return {"rows_by_class": np.zeros(0, np.int64)}
        case "XCSClassifier":
            return {"preset": None, "short_list": None, "sample": None}
        case "CMGPClassifier":
            if operators := old["operators"]:
                operators = type(operators)(_RENAMED.get(each, each) for each in operators)
            added = {"max_terms": None, "thrift": None, "time_limit": None, "verbose": False}
            return added | {"operators": operators}
        case "CMGPLearner":
            return _team_learner(old)
        case "StreamState":
            return _stream(old)
        case "StreamClassifier":
            return _stream_classifier(old)
    return {}


def _renamed(kind: str, names: str, old: Old) -> Entry:
    entry = Entry(kind=kind)
    for new, _, before in (name.partition("=") for name in names.split()):
        # An estimator that was never fitted lacks the attributes that end in an underscore.
        entry[new] = old.get(before) if before.endswith("_") else old[before or new]
    return entry


def _instruction(word: int) -> list[Any]:
    # From the lowest bit: opcode (8), target (8), mode (8), operand (32).
    source, operand = ("register", "input", "constant")[word >> 16 & 255], word >> 24
    constant = float(str(np.uint32(operand).view(np.float32)))  # 0.37, and not 0.3700000048.
    operator, target = _BY_OPCODE[word & 255], word >> 8 & 255
    return [operator, target, source, constant if source == "constant" else operand]


def _class(name: Any) -> Any:
    if isinstance(name, str):
        return (_PROGRAMS | _FITNESSES)[name]
    own, parent, members, weights = name
    return [own, _class(parent), {key: _class(member) for key, member in members.items()}, weights]


def _team_learner(old: Old) -> Old:
    """A tuned run keeps its team. Its archives are of no use to rules, so it evolves afresh."""
    settings = _object("CMGPClassifier", [], old["settings"])
    is_tuned = settings["preset"] in ("tuned", {"named": "preset tuned"})
    logbook = Entry(kind="logbook", records=[], chapters={}, header=None, prints_header=True)
    return {
        "settings": settings,
        "takes_cells": is_tuned,
        "evolution": None if is_tuned else old["evolution"],
        "logbook": Entry(logbook, printed=0, widths=None),
    }


def _stream(old: Old) -> Old:
    notes, seen, requests = dict(old["notes"]), old["history"]["seen"], old["waiting"].values()

    def taken(name: str, cls: Any, *keys: str) -> Any:
        """Remove a built-in operator's note. A user's note of the same name has another shape."""
        note: Any = notes.get(name)
        return notes.pop(name) if isinstance(note, cls) and all(k in note for k in keys) else None

    owed, _, bank = (taken(name, int | float) for name in ("audits", "suspicion", "bank"))
    parts = [Entry(kind="audit", owed=owed or 0.0)]
    taken("retraining", dict, "credit")
    # Like the suspicion, these were worked out from the rows, and are now worked out again.
    taken("yardstick", dict, "rows")
    taken("surge", dict, "landmarks")
    if note := taken("behaviour", dict, "reference"):
        parts.append(_renamed("behaviour detector", "trainings since memberships=reference", note))
    if note := taken("entropy", dict, "newest"):
        parts.append(_renamed("entropy detector", "since newest entropies=values", note))
    cells, last_test = [x for x, _ in requests], seen - seen % old["spacing"]
    return {
        "waiting_numbers": np.array(list(old["waiting"]), np.int64),
        "waiting_cells": np.array(cells) if cells else old["memory"]["cells"][:0],
        "waiting_to_train": np.array([to_train for _, to_train in requests], bool),
        "waiting_reasons": [""] * len(cells),
        "waiting_worths": np.zeros(len(cells)),
        "geometry": None,
        "false_positive_limit": None,
        "budget": Entry(kind="budget", rate=None, bank=bank, counted_to=last_test),
        "rows_per_false_alarm": None,
        "operator_states": parts,
        "notes": notes,
    }


def _stream_classifier(old: Old) -> Old:
    added = {"file_layout": None, "benign": None, "false_positive_rate": None}
    if "state_" not in old:
        return added | {"record": None}
    preprocessing, learner = old["coding_"], old["state_"]["learner"]
    if learner["kind"] == "team learner":
        if old["estimator"] is None:  # Its `team_size` of 10 was the default's, and not the user's.
            learner["settings"]["team_size"] = None
    else:
        learner["preprocessing"] = preprocessing
        if learner["fitted"] is not None:  # It was fitted on 0, 1, ... and now has the labels.
            labels = [preprocessing["labels"][number] for number in learner["classes"]]
            learner["fitted"]["preprocessing"]["labels"] = labels
            learner["classes"] = learner["classes"][np.argsort(labels)]

    # Release 0.1.0 kept these through a `fit`. It also kept a "tail" of whole rows, left out here.
    layout, taught = (old.get("desk_", {}).get(name) for name in ("schema", "ledger"))
    names = preprocessing["encoding"]["columns"]["names"]
    if layout and [feature["name"] for feature in layout["features"]] != names:
        layout = None
    taught = np.empty((0, 2), np.int64) if taught is None else taught
    history = old["state_"]["history"]
    is_possible = (taught[:, 0] < history["seen"]) & (taught[:, 1] < len(preprocessing["labels"]))
    if ring := history["ring"]:
        held = slice(history["seen"])
        is_possible &= ~np.isin(taught[:, 0], ring["numbers"][held][ring["classes"][held] < 0])
    record = Entry(
        kind="labelling record", file_layout=layout, taught=taught[is_possible], files=[]
    )
    return added | {"record": record}


def _constant(sort: str, name: str) -> str:
    if sort == "operator":
        return f"operator {_RENAMED.get(name, name)}"
    return f"{sort if name in ('tuned', 'thesis', 'literal') else 'method'} {name}"
