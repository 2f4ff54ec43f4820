import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from deap_cmgp import data

CONTENT = b"0,tcp,http\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:99], "/corrupt": CONTENT[::-1]}.get(self.path, CONTENT))

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def remote(server, name):
    url = f"http://127.0.0.1:{server.server_port}/{name}"
    return data.RemoteFile("set/flows.csv", url, hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_downloaded_once(server, tmp_path):
    for _ in range(2):
        assert data.fetch(remote(server, "good"), tmp_path).read_bytes() == CONTENT
    assert server.requests == 1


@pytest.mark.parametrize("fault", ["cut", "corrupt", "missing"])
def test_a_failed_download_is_not_kept_and_says_which_file_to_put_where(server, tmp_path, fault):
    with pytest.raises(OSError, match=f"Get http.*/{fault} and save it as .*set.flows.csv"):
        data.fetch(remote(server, fault), tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_users_own_damaged_copy_is_reported_and_left_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DEAP_CMGP_DATA", str(tmp_path))
    (tmp_path / "set").mkdir()
    (tmp_path / "set/flows.csv").write_text("mine")
    with pytest.raises(ValueError, match="damaged"):
        data.fetch(remote(server, "good"))
    assert (tmp_path / "set/flows.csv").read_text() == "mine"


def test_kdd99_has_the_published_counts(data_home):
    X, y = data.load_kdd99("corrected", data_home=data_home, download=False)
    assert X.shape == (311_029, 41)
    assert y.value_counts()[list(data.KDD99_CLASSES)].tolist() == [
        60_593,
        4166,
        229_853,
        228,
        16_189,
    ]
    assert len(data.load_kdd99(distinct=True, data_home=data_home, download=False)[1]) == 145_586
