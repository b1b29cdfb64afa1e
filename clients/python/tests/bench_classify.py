"""Times a million rows, from a frame through the package and from a CSV file through the command line."""

import os
import subprocess
import timeit

import pytest
from conftest import ROOT


@pytest.mark.parametrize(("data", "cost", "gamma"), [("shuttle", 2048, 8), ("vehicle", 512, 0.125), ("mixed", 8, 0.5)])
def test_a_million_rows(client, server, example, customers, tmp_path, data, cost, gamma):
    train = customers.drop(columns="note") if data == "mixed" else example(data, "train")
    client.train(data, train, train.columns[-1], cost=cost, gamma=gamma)
    frame, file = train.iloc[:, :-1], tmp_path / "rows.csv"
    copies = -(-1_000_000 // len(frame))
    file.write_text(frame[:0].to_csv(index=False) + copies * frame.to_csv(index=False, header=False))
    frame = frame.iloc[list(range(len(frame))) * copies]

    command = [ROOT / "bin/svmtree", "--server", server.address, "classify", data, file]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    runs = {
        "command line": lambda: subprocess.run(command, check=True, **quiet),
        "Python": lambda: client.classify(data, frame),
    }
    seconds = {}
    for interface, run in runs.items():
        before = sum(os.times()[:4])
        seconds[interface] = min(timeit.repeat(run, number=1, repeat=3))
        cpu = (sum(os.times()[:4]) - before) / 3
        print(
            f"\n{data}, {len(frame):,} rows, {interface}: {seconds[interface]:.2f} s ({cpu:.2f} s of the client's CPU)",
            end="",
        )
    print(f"\n{data}: Python takes {seconds['Python'] / seconds['command line']:.2f} times the command line's time")
