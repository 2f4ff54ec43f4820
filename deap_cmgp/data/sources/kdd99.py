"""KDD Cup 1999: network connections, each normal or one of four categories of attack."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_cmgp.data.sources.downloads import Folder, RemoteFile, fetch

KDD99_FILES = {
    "10%": RemoteFile(
        "kdd99/kddcup.data_10_percent.gz",
        "https://ndownloader.figshare.com/files/5976042",
        "8045aca0d84e70e622d1148d7df782496f6333bf6eb979a1b0837c42a9fd9561",
    ),
    "full": RemoteFile(
        "kdd99/kddcup.data.gz",
        "https://ndownloader.figshare.com/files/5976045",
        "3b6c942aa0356c0ca35b7b595a26c89d343652c9db428893e7494f837b274292",
    ),
    "corrected": RemoteFile(
        "kdd99/corrected.gz",
        "https://kdd.ics.uci.edu/databases/kddcup99/corrected.gz",
        "74f0daef49b242badc09f2adbd457dea6a45b4f77177efbd11216d333651044b",
    ),
}

_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations
    num_shells num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count
    serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate
    srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
"""
_ATTACKS = {  # After each slash, those that only the test set has.
    "normal": "normal",
    "probe": "ipsweep nmap portsweep satan / mscan saint",
    "dos": "back land neptune pod smurf teardrop / apache2 mailbomb processtable udpstorm",
    "u2r": "buffer_overflow loadmodule perl rootkit / httptunnel ps sqlattack xterm",
    "r2l": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster "
    "/ named sendmail snmpgetattack snmpguess worm xlock xsnoop",
}
_CATEGORY = {attack: name for name, attacks in _ATTACKS.items() for attack in attacks.split()}

KDD99_CLASSES = tuple(_ATTACKS)
KDD99_COSTS = np.array(
    [[0, 1, 2, 2, 2], [1, 0, 2, 2, 2], [2, 1, 0, 2, 2], [3, 2, 2, 0, 2], [4, 2, 2, 2, 0]]
)
"""The contest's cost by actual class (row) and predicted class (column)."""


def load_kdd99(
    part: str = "10%",
    *,
    distinct: bool = False,
    categories: bool = True,
    data_home: Folder = None,
    download: bool = True,
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the 41 features and the labels of one file, in its own order.

    Args:
        part: `"10%"` or `"full"` for training, or `"corrected"`, the contest's test set.
        distinct: Keep only the first of rows that are identical, attack included.
        categories: Label rows with one of `KDD99_CLASSES`, and not with the attack's name.
        data_home: The folder that holds `kdd99/`. By default `$DEAP_CMGP_DATA`, then a cache.
        download: Whether to download a file that is not there.
    """
    if part not in KDD99_FILES:
        raise ValueError(f"part must be one of {', '.join(map(repr, KDD99_FILES))}, got {part!r}")
    path = fetch(KDD99_FILES[part], data_home, download=download)
    table = pd.read_csv(path, names=[*_FEATURES.split(), "label"], on_bad_lines="warn")
    if distinct:
        table = table.drop_duplicates(ignore_index=True)
    attacks = table.pop("label").str.rstrip(".")
    return table, attacks.map(_CATEGORY) if categories else attacks


def kdd99_cost(actual: ArrayLike, predicted: ArrayLike) -> float:
    """Return the contest's average cost.

    Args:
        actual: The true categories.
        predicted: The predicted ones.

    >>> kdd99_cost(["r2l", "normal"], ["normal", "normal"])
    2.0
    """
    rows, columns = (pd.Index(KDD99_CLASSES).get_indexer(labels) for labels in (actual, predicted))
    if min(rows.min(), columns.min()) < 0:
        raise ValueError(f"every label must be one of {', '.join(KDD99_CLASSES)}")
    return float(KDD99_COSTS[rows, columns].mean())
