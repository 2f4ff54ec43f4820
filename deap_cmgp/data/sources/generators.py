"""Generated streams. They are synthetic: made to try the library on, never to judge a detector."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class _Traffic(NamedTuple):
    """One kind of flow: the services it uses, how often it fails, and its median measurements."""

    services: tuple[str, ...]
    failure_rate: float
    duration: float
    bytes_sent: float
    bytes_received: float
    recent_flows: float
    recent_ports: float


_MEASUREMENTS = _Traffic._fields[2:]
_SPREAD = 0.6  # Of each measurement's logarithm: wide enough for kinds to overlap.
_ATTACK_SHARE = 0.3

# Each attack has a normal look-alike, so that no single column gives it away.
_NORMAL = [
    (0.50, _Traffic(("http", "https", "https"), 0.03, 1.5, 700, 9_000, 8, 2)),  # browsing
    (0.20, _Traffic(("dns",), 0.02, 0.05, 60, 140, 25, 2)),  # name look-ups
    (0.12, _Traffic(("smtp",), 0.05, 2, 4_000, 400, 3, 1)),  # mail
    (0.08, _Traffic(("ssh",), 0.08, 60, 5_000, 12_000, 2, 1)),  # remote shells
    (0.05, _Traffic(("https", "ftp"), 0.02, 40, 90_000, 3_000, 3, 1)),  # backups
    (0.05, _Traffic(("http", "other"), 0.60, 0.1, 90, 40, 15, 4)),  # health checks
]
_ATTACKS = {
    "flood": _Traffic(("http", "https"), 0.80, 0.1, 80, 10, 120, 1),
    "scan": _Traffic(("other", "other", "ssh", "smtp", "dns"), 0.70, 0.03, 50, 30, 30, 30),
    "guessing": _Traffic(("ssh", "ssh", "ftp"), 0.15, 4, 1_400, 2_000, 35, 1),
    "leak": _Traffic(("dns", "https"), 0.02, 120, 400_000, 600, 6, 1),
}
_BLOCKS = {
    "train": "flood",
    "flood": "flood",
    "scan": "scan",
    "guessing": "guessing",
    "leak": "leak",
    "scan-again": "scan",
}


def synthetic_flows(
    seed: int = 0, *, train_rows: int = 1000, block_rows: int = 1500
) -> pd.DataFrame:
    """Generate a drifting stream of network-like flows, with `label` and `block` columns.

    About 30% of each block is one kind of attack and the rest is `normal`. Block `train` and the
    next hold floods; then scans, password guessing and data leaks arrive; then scans return.

    Args:
        seed: One seed gives one result.
        train_rows: The rows of the first labelled sample.
        block_rows: The rows of each later block.

    >>> flows = synthetic_flows(seed=0)
    >>> len(flows), list(flows["block"].unique())
    (8500, ['train', 'flood', 'scan', 'guessing', 'leak', 'scan-again'])
    """
    if min(train_rows, block_rows) < 1:
        raise ValueError(
            f"train_rows and block_rows must be at least 1, not {train_rows} and {block_rows}"
        )
    # NumPy keeps RandomState's numbers the same from one version to the next.
    rng = np.random.RandomState(seed)
    blocks = [
        _block(attack, train_rows if name == "train" else block_rows, rng).assign(block=name)
        for name, attack in _BLOCKS.items()
    ]
    return pd.concat(blocks, ignore_index=True)


def _block(attack: str, rows: int, rng: np.random.RandomState) -> pd.DataFrame:
    """Normal traffic and one attack, shuffled together."""
    mix = [(share * (1 - _ATTACK_SHARE), kind, "normal") for share, kind in _NORMAL]
    mix.append((_ATTACK_SHARE, _ATTACKS[attack], attack))
    counts = rng.multinomial(rows, [share for share, _, _ in mix])
    parts = [
        _flows(kind, count, rng).assign(label=label)
        for count, (_, kind, label) in zip(counts, mix, strict=True)
        if count
    ]
    return pd.concat(parts).iloc[rng.permutation(rows)]


def _flows(kind: _Traffic, rows: int, rng: np.random.RandomState) -> pd.DataFrame:
    """Flows of one kind. Sizes and times are log-normal, as heavy tails are usual in traffic."""
    service = rng.choice(kind.services, rows)
    failed = rng.random_sample(rows) < kind.failure_rate
    columns = {
        "protocol": np.where(service == "dns", "udp", "tcp"),
        "service": service,
        "state": np.where(failed, rng.choice(["refused", "timeout"], rows), "closed"),
    }
    for name in _MEASUREMENTS:
        values = rng.lognormal(np.log(getattr(kind, name)), _SPREAD, rows)
        columns[name] = values.round(2) if name == "duration" else np.ceil(values).astype(int)
    return pd.DataFrame(columns)
