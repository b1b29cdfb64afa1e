"""The tests run against the programs in bin/, which "make test-python" builds."""

import io
import json
import os
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svmtree

ROOT = Path(__file__).resolve().parents[3]


class Server:
    """A server process on loopback, which can be stopped and started again."""

    def __init__(self, folder, *flags):
        self.address, self._flags = "127.0.0.1:0", ["--store", folder / "svmtree.db", *flags]
        self.start()

    def start(self):
        listen = ["--grpc-addr", self.address, "--http-addr", "127.0.0.1:0", "--log-format", "json"]
        command = [ROOT / "bin/svmtree-server", *listen, *self._flags]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        log = []
        for line in self._process.stderr:
            log.append(line)
            if '"grpc_addr"' in line:
                self.address = json.loads(line)["grpc_addr"]
                threading.Thread(target=self._process.stderr.read, daemon=True).start()
                return
        pytest.fail("the server did not start:\n" + "".join(log))

    def stop(self):
        self._process.kill()
        self._process.wait()

    def run(self, *args):
        """Returns the output of the command line."""
        command = [ROOT / "bin/svmtree", "--server", self.address, *args]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def classify(self, *args):
        return pd.read_csv(io.StringIO(self.run("classify", *args)))


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        for variable in [name for name in os.environ if name.startswith("SVMTREE_")]:
            patch.delenv(variable)
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.stop()


@pytest.fixture
def start_server(tmp_path):
    with ExitStack() as stack:

        def start(*flags):
            server = Server(tmp_path, *flags)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture(scope="session")
def client(server):
    with svmtree.Client(server.address) as client:
        yield client


@pytest.fixture
def name(request):
    """A model name that no other test has."""
    return f"m{abs(hash(request.node.nodeid))}"


@pytest.fixture(scope="session")
def example():
    return lambda name, part: pd.read_csv(ROOT / f"examples/data/{name}.{part}.csv.gz")


@pytest.fixture
def points():
    """Three clusters, whose labels are in y."""
    random = np.random.default_rng(1)
    y = np.arange(60) % 3
    return pd.DataFrame({"a": 4 * y + random.normal(0, 0.3, 60), "b": random.normal(0, 1, 60), "y": y})


@pytest.fixture
def customers():
    """A frame with every kind of column, with gaps, under an index of its own."""
    random, rows = np.random.default_rng(2), 300
    plan = random.choice(["basic", "plus", "Café"], rows)
    spend = random.gamma(2, 30, rows).round(2)
    leaving = (spend > 60) ^ (plan == "plus")
    common, angry = ["the", "service", "was", "my", "order", "today", "again", "very"], ["refund", "broken", "late"]
    frame = pd.DataFrame(
        {
            "spend": spend,
            "calls": pd.array(random.integers(0, 9, rows), "Int64"),
            "plan": pd.Categorical(plan),
            "city": random.choice(["Oslo", "Lima", "Pune"], rows),
            "member": random.random(rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "note": [" ".join(random.choice(common + angry * int(left), 9)) for left in leaving],
            "churn": np.where(leaving, "yes", "no"),
        }
    ).set_index(pd.Index([f"c{i}" for i in range(rows)], name="customer"))
    for column in "spend", "calls", "plan", "city", "joined", "note":
        frame[column] = frame[column].mask(random.random(rows) < 0.05)
    return frame
