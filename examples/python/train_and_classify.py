"""Trains a small model and classifies two rows with it, through svmtree's own API.

Needs grpcio and grpcio-tools:

    python examples/python/train_and_classify.py 127.0.0.1:50051
"""

import sys
import types
from pathlib import Path

import grpc

# grpcio-tools compiles the .proto files as they are imported.
protos = Path(__file__).resolve().parents[2] / "proto"
sys.path.append(str(protos))
# The Python package, if it is installed, has the same name and would hide them.
sys.modules["svmtree"] = types.ModuleType("svmtree")
sys.modules["svmtree"].__path__ = [str(protos / "svmtree")]
services = grpc.services("svmtree/v1/service.proto")
jobs = grpc.protos("svmtree/v1/jobs.proto")
classify = grpc.protos("svmtree/v1/classify.proto")

FRUIT = [
    {"label": "apple", "features": [170, 7.5]},
    {"label": "apple", "features": [190, 8]},
    {"label": "banana", "features": [115, 18]},
    {"label": "banana", "features": [130, 20]},
    {"label": "cherry", "features": [7, 2]},
    {"label": "cherry", "features": [9, 2.5]},
]

with grpc.insecure_channel(sys.argv[1]) as channel:
    client = services.SVMTreeServiceStub(channel)
    client.Train(jobs.TrainRequest(model="fruit", feature_names=["grams", "length_cm"], rows=FRUIT, wait=True))

    rows = [{"features": [120, 19]}, {"features": [8, 2]}]
    for prediction in client.Classify(classify.ClassifyRequest(model="fruit", rows=rows)).predictions:
        print(f"{prediction.label} {prediction.membership:.2f}")
