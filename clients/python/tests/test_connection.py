"""Tokens, TLS, retries and progress."""

import pickle
import subprocess
import time

import pytest

import svmtree
from svmtree import _progress

QUICK = {"cost": 8, "gamma": 0.5}
ADMIN, READER = "a" * 32, "r" * 32


def test_tokens(start_server, points, tmp_path, monkeypatch):
    address = start_server("--token", ADMIN, "--classify-token", READER).address
    with pytest.raises(svmtree.DeniedError):
        svmtree.Client(address).list_models()
    (tmp_path / "token").write_text(f"# a note\r\n{ADMIN}\r\nolder\r\n")
    monkeypatch.setenv("SVMTREE_SERVER", address)
    monkeypatch.setenv("SVMTREE_TOKEN_FILE", str(tmp_path / "token"))
    svmtree.Client().train("m", points, "y", **QUICK)

    reader = svmtree.Client(token=READER)
    assert reader.classify("m", points)["label"].equals(points["y"])
    with pytest.raises(svmtree.DeniedError):
        reader.train("m", points, "y")
    assert READER not in repr(reader)
    with pytest.raises(pickle.PicklingError, match="token_file"):
        pickle.dumps(reader)
    assert ADMIN.encode() not in pickle.dumps(svmtree.Client())


def test_a_token_is_not_sent_in_clear_text_beyond_loopback():
    # The client is refused before it has a channel, so nothing is looked up.
    with pytest.raises(svmtree.InputError, match="clear text"):
        svmtree.Client("svmtree.invalid:50051", token=ADMIN)


def test_mutual_tls(start_server, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=svmtree.test"
    names = ["-addext", "subjectAltName=DNS:svmtree.test"]
    subprocess.run([*request.split(), *names, "-out", cert, "-keyout", key], check=True, capture_output=True)
    address = start_server("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert).address
    good = {"tls_ca": cert, "tls_server_name": "svmtree.test", "tls_client_cert": cert, "tls_client_key": key}
    assert svmtree.Client(address, **good).list_models().empty
    for bad in {"tls_ca": None}, {"tls_server_name": "other.test"}, {"tls_client_cert": None, "tls_client_key": None}:
        with pytest.raises(svmtree.UnavailableError, match=address):
            svmtree.Client(address, retry_seconds=0, **(good | bad)).list_models()


def test_calls_outlast_a_restart(start_server, points, monkeypatch):
    server = start_server()
    client = svmtree.Client(server.address)
    client.train("m", points, "y", **QUICK)
    server.stop()

    def start_at_the_first_pause(_):
        monkeypatch.undo()
        server.start()

    monkeypatch.setattr(time, "sleep", start_at_the_first_pause)
    assert client.classify("m", points)["label"].equals(points["y"])


def test_a_timeout_is_not_retried(server):
    with pytest.raises(svmtree.DeadlineError):
        svmtree.Client(server.address, timeout=1e-9).list_models()


def test_an_interrupt_cancels_the_job(client, server, name, example, monkeypatch):
    class Interrupted(_progress.tqdm):
        def set_description_str(self, *args, **kwargs):
            raise KeyboardInterrupt

    monkeypatch.setattr(_progress, "tqdm", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        client.train(name, example("letter", "train"), "class", tune="full")
    assert "cancelled" in next(line for line in server.run("jobs", "list").splitlines() if name in line)


def test_progress_is_shown_only_where_wanted(server, name, points, monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", 0)
    svmtree.Client(server.address).train(name, points, "y", **QUICK)
    assert capsys.readouterr().err == ""
    svmtree.Client(server.address, progress=True).classify(name, points)
    assert "classifying" in capsys.readouterr().err
