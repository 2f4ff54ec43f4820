"""The atomic write and the lock, between processes and between accounts."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from deap_cmgp.labelling.shared_model import SharedModel
from deap_cmgp.storage.atomic import Draft, replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="tests POSIX modes and links")


def test_a_link_is_followed_and_the_mode_is_kept(tmp_path):
    (target := tmp_path / "target").write_text("old")
    target.chmod(0o440)
    (link := tmp_path / "link").symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
        assert not draft.stat().st_mode & 0o007
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o440)
    assert sorted(tmp_path.iterdir()) == [link, target]


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (target := tmp_path / "target").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_abandoned_drafts_are_cleared(tmp_path):
    (tmp_path / ".deap-cmgp-abandoned.draft").touch()
    (tmp_path / ".mine.draft").touch()
    with Draft(tmp_path / "a") as live:
        with replacing(live.path) as inner:  # As `save` does.
            inner.write_text("a")
        with replacing(tmp_path / "b"):
            pass
        live.publish()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".mine.draft", "a", "b"]
    assert (tmp_path / "a").read_text() == "a"


SECOND_ACCOUNT = """
import os, pathlib, pytest
from deap_cmgp.labelling.shared_model import SharedModel
from deap_cmgp.storage.atomic import replacing

with SharedModel(pathlib.Path("warm-up"), print).locked():  # Imports, while they can be read.
    pass
os.setgid(65534)
os.setuid(65534)
with SharedModel(pathlib.Path("model"), print).locked(), replacing("output") as draft:
    draft.write_text("written")
with pytest.raises(PermissionError, match="delete it"):
    SharedModel(pathlib.Path("closed"), print).locked().__enter__()
"""


@pytest.mark.skipif(not hasattr(os, "getuid") or os.getuid(), reason="only root can change account")
@pytest.mark.parametrize(("mode", "left"), [(0o777, 1), (0o1777, 2)])
def test_a_second_account_takes_the_lock_and_clears_what_it_may(mode, left):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other accounts.
        (folder := Path(name)).chmod(mode)
        with SharedModel(folder / "model", print).locked():
            (folder / ".deap-cmgp-readable.draft").touch(0o644)
            (folder / ".deap-cmgp-private.draft").touch(0o600)
        (folder / ".closed.lock").touch(0o644)
        subprocess.run([sys.executable, "-c", SECOND_ACCOUNT], cwd=folder, check=True, timeout=120)
        assert (folder / "output").read_text() == "written"
        assert len(list(folder.glob("*.draft"))) == left
