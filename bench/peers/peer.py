"""The other side of the benchmark: `peer.py PEER TASK`, where TASK is JSON.

Peers get their rows scaled already, and print what they measured as JSON.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar

import numpy as np
import sets

if TYPE_CHECKING:
    from sklearn.svm import SVC

Result = TypeVar("Result")


class Task(TypedDict):
    set: str
    kernel: str
    cost: float
    gamma: float
    coef0: float
    tolerance: float
    cache_mib: float
    folds: list[int]


def quickest(work: Callable[[], Result]) -> tuple[float, Result]:
    """Returns work's least time and its last result; the rule is measure.go's."""
    times = []
    while sum(times) < (5 if len(times) == 1 else 1):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def machine(task: Task, accelerated: bool = False) -> SVC:
    if accelerated:
        from sklearnex.svm import SVC
    else:
        from sklearn.svm import SVC
    return SVC(
        kernel=task["kernel"],
        C=task["cost"],
        gamma=task["gamma"],
        coef0=task["coef0"],
        tol=task["tolerance"],
        cache_size=task["cache_mib"],
    )


def onnx_predictor(fitted: SVC, x: np.ndarray, threads: int) -> Callable[[np.ndarray], np.ndarray]:
    import onnxruntime
    from skl2onnx import to_onnx

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    graph = to_onnx(fitted, x[:1], options={"zipmap": False}).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options)
    return lambda rows: session.run(["label"], {"X": rows})[0]


def measure(peer: str, task: Task) -> dict[str, float]:
    dtype = np.float32 if peer in ("oneDAL float32", "ONNX Runtime") else np.float64
    x, y, test_x, test_y = sets.scaled(task["set"], dtype)
    svc = machine(task, peer.startswith("oneDAL"))
    if peer == "ONNX Runtime":  # it only serves what scikit-learn trained
        train_seconds, predict = 0, onnx_predictor(svc.fit(x, y), x, len(os.sched_getaffinity(0)))
    else:
        train_seconds, predict = quickest(lambda: svc.fit(x, y))[0], svc.predict
    seconds, labels = quickest(lambda: predict(test_x))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "train_seconds": train_seconds,
        "row_seconds": seconds / len(test_y),
        "accuracy": float(np.mean(labels == test_y)),
        "peak_bytes": 1024 * int(peak[1]),
    }


def search_grid(task: Task) -> dict[str, float]:
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    x, y, _, _ = sets.scaled(task["set"])
    grid = {"C": 2.0 ** np.arange(-2, 13), "gamma": 2.0 ** np.arange(-10, 5)}
    search = GridSearchCV(machine(task), grid, cv=PredefinedSplit(task["folds"]), n_jobs=-1)
    seconds, _ = quickest(lambda: search.fit(x, y))
    return {"train_seconds": seconds, "accuracy": search.best_score_}


def serve(task: Task) -> None:
    """Serves ONNX Runtime over gRPC with the cheapest messages: raw floats in, a number out."""
    import grpc
    from google.protobuf.wrappers_pb2 import BytesValue, Int64Value

    x, y, _, _ = sets.scaled(task["set"], np.float32)
    predict = onnx_predictor(machine(task).fit(x, y), x, 1)

    def classify(request: BytesValue, _: grpc.ServicerContext) -> Int64Value:
        return Int64Value(value=int(predict(np.frombuffer(request.value, "<f4")[None])[0]))

    handler = grpc.unary_unary_rpc_method_handler(classify, BytesValue.FromString, Int64Value.SerializeToString)
    server = grpc.server(ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Peer", {"Classify": handler})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    sys.stdin.read()  # until the benchmark is done with it


if __name__ == "__main__":
    peer, task = sys.argv[1], json.loads(sys.argv[2])
    if peer == "serve":
        serve(task)
    else:
        print(json.dumps(search_grid(task) if peer == "GridSearchCV" else measure(peer, task)))
