"""Classifies a NumPy array through the Open Inference Protocol.

Needs tritonclient and grpcio, and the model that train_and_classify.py makes:

    python examples/python/triton_client.py 127.0.0.1:50051
"""

import sys

import numpy as np
import tritonclient.grpc as triton

with triton.InferenceServerClient(sys.argv[1]) as client:
    if not (client.is_server_ready() and client.is_model_ready("fruit")):
        sys.exit("the model 'fruit' is not ready; run train_and_classify.py first")
    expected = client.get_model_metadata("fruit").inputs[0]

    rows = np.array([[120, 19], [8, 2]], dtype=np.float32)
    features = triton.InferInput(expected.name, rows.shape, expected.datatype)
    features.set_data_from_numpy(rows)

    result = client.infer("fruit", [features])
    for label, membership in zip(result.as_numpy("label"), result.as_numpy("membership"), strict=True):
        print(f"{label.decode()} {membership:.2f}")
