"""The atomic write and the lock, between processes and between accounts."""

import os
import sys
import tempfile
from contextlib import contextmanager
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


@contextmanager
def second_account():
    os.setegid(65534)
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(os.getgid())


@pytest.mark.skipif(not hasattr(os, "getuid") or os.getuid(), reason="only root can change account")
@pytest.mark.parametrize(("mode", "left"), [(0o777, 1), (0o1777, 2)])
def test_a_second_account_takes_the_lock_and_clears_what_it_may(mode, left):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other accounts.
        (folder := Path(name)).chmod(mode)
        with SharedModel(folder / "model", print).locked():
            (folder / ".deap-cmgp-readable.draft").touch(0o644)
            (folder / ".deap-cmgp-private.draft").touch(0o600)
        (folder / ".closed.lock").touch(0o644)
        with second_account():
            with SharedModel(folder / "model", print).locked(), replacing(folder / "output") as new:
                new.write_text("written")
            with pytest.raises(PermissionError, match="delete it"):
                SharedModel(folder / "closed", print).locked().__enter__()
        assert (folder / "output").read_text() == "written"
        assert len(list(folder.glob("*.draft"))) == left
