"""Drives the models "toy" and "mixed" with tritonclient: triton.py GRPC_ADDR REST_ADDR TOKEN."""

import json
import sys

import numpy as np
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

grpc_addr, rest_addr, token = sys.argv[1:]
headers = {"authorization": f"Bearer {token}"}


def drive(triton, address, as_json, compression, **form):
    client = triton.InferenceServerClient(address)

    def infer(model, arrays, outputs=(), **options):
        inputs = []
        for name, array in arrays.items():
            inputs.append(triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)))
            inputs[-1].set_data_from_numpy(array, **form)
        wanted = [triton.InferRequestedOutput(name, **form) for name in outputs]
        return client.infer(model, inputs, outputs=wanted or None, headers=dict(headers), **options)  # it adds to them

    def labels(result):
        return [label if isinstance(label, str) else label.decode() for label in result.as_numpy("label")]

    assert client.is_server_live(headers) and client.is_server_ready(headers)
    assert client.is_model_ready("toy", "1", headers) and not client.is_model_ready("nobody", headers=headers)
    assert client.get_server_metadata(headers, **as_json)["name"] == "svmtree"
    index = client.get_model_repository_index(headers, **as_json)
    assert [entry["name"] for entry in (index["models"] if as_json else index)] == ["mixed", "toy"], index

    config = client.get_model_config("mixed", headers=headers, **as_json)
    config = config.get("config", config)
    assert [(i["name"], i["data_type"]) for i in config["input"]][:2] == [
        ("age", "TYPE_FP64"),
        ("agent", "TYPE_STRING"),
    ], config
    assert [int(size) for size in config["output"][3]["dims"]] == [-1, 2], config
    assert json.loads(config["parameters"]["classes"]["string_value"]) == ["leaves", "stays"], config
    metadata = client.get_model_metadata("mixed", headers=headers, **as_json)
    assert [i["datatype"] for i in metadata["inputs"]] == ["FP64", "BYTES", "BYTES"], metadata

    for dtype in (np.float32, np.float64, np.int64, np.uint8):
        assert labels(infer("toy", {"input-0": np.array([[0, 1], [9, 9]], dtype)})) == ["a", "b"]
    for algorithm in ("gzip", "deflate"):
        many = np.tile(np.array([[0, 1], [9, 9]], np.float32), (20_000, 1))
        assert labels(infer("toy", {"features": many}, **{compression: algorithm})) == ["a", "b"] * 20_000

    columns = {
        "agent": np.array([["bob@example.com"], ["ann@example.com"]], object),
        "member": np.array([[True], [False]]),
        "age": np.array([[30], [31]], np.int32),
    }
    result = infer("mixed", columns, ["label", "probabilities", "out_of_range"], model_version="default")
    probabilities = result.as_numpy("probabilities")
    assert labels(result) == ["leaves", "stays"] and not result.as_numpy("out_of_range").any()
    assert np.allclose(probabilities.sum(axis=1), 1) and list(probabilities.argmax(axis=1)) == [0, 1], probabilities

    try:
        infer("mixed", {"age": columns["age"]})
    except InferenceServerException as error:
        assert "agent" in error.message(), error
    else:
        raise AssertionError("a request with one column of three was answered")
    client.close()


drive(tritonclient.grpc, grpc_addr, {"as_json": True}, "compression_algorithm")
drive(tritonclient.http, rest_addr, {}, "request_compression_algorithm")
drive(tritonclient.http, rest_addr, {}, "request_compression_algorithm", binary_data=False)
