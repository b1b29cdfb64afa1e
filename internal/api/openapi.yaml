openapi: 3.1.0
info:
  title: svmtree
  version: "1"
  description: >-
    Classification over HTTP, on the server's --rest-addr. /v1 takes rows with named columns.
    /v2 is the Open Inference Protocol. Bodies may be sent with Content-Encoding gzip or deflate.
security: [{token: []}, {}]

paths:
  /v1/models/{model}/classify:
    parameters: [{$ref: "#/components/parameters/model"}]
    post:
      operationId: classify
      summary: Classify rows
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Predictions"}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{model}/versions/{version}/classify:
    parameters: [{$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/version"}]
    post:
      operationId: classifyVersion
      summary: Classify rows
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200": {$ref: "#/components/responses/Predictions"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/infer:
    parameters: [{$ref: "#/components/parameters/model"}]
    post:
      operationId: infer
      summary: Classify tensors
      requestBody: {$ref: "#/components/requestBodies/Inputs"}
      responses:
        "200": {$ref: "#/components/responses/Outputs"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/versions/{version}/infer:
    parameters: [{$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/version"}]
    post:
      operationId: inferVersion
      summary: Classify tensors
      requestBody: {$ref: "#/components/requestBodies/Inputs"}
      responses:
        "200": {$ref: "#/components/responses/Outputs"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}:
    parameters: [{$ref: "#/components/parameters/model"}]
    get:
      operationId: modelMetadata
      summary: List a model's versions and tensors
      responses:
        "200": {$ref: "#/components/responses/ModelMetadata"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/versions/{version}:
    parameters: [{$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: modelMetadataVersion
      summary: List a model's versions and tensors
      responses:
        "200": {$ref: "#/components/responses/ModelMetadata"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/config:
    parameters: [{$ref: "#/components/parameters/model"}]
    get:
      operationId: modelConfig
      summary: Describe a model in Triton's form
      responses:
        "200": {$ref: "#/components/responses/ModelConfig"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/versions/{version}/config:
    parameters: [{$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: modelConfigVersion
      summary: Describe a model in Triton's form
      responses:
        "200": {$ref: "#/components/responses/ModelConfig"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/ready:
    parameters: [{$ref: "#/components/parameters/model"}]
    get:
      operationId: modelReady
      summary: Say whether a model can classify
      responses:
        "200": {$ref: "#/components/responses/Ready"}
        "400": {$ref: "#/components/responses/Ready"}
        default: {$ref: "#/components/responses/Error"}
  /v2/models/{model}/versions/{version}/ready:
    parameters: [{$ref: "#/components/parameters/model"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: modelReadyVersion
      summary: Say whether a model can classify
      responses:
        "200": {$ref: "#/components/responses/Ready"}
        "400": {$ref: "#/components/responses/Ready"}
        default: {$ref: "#/components/responses/Error"}
  /v2/repository/index:
    post:
      operationId: repositoryIndex
      summary: List every model's versions
      requestBody: {$ref: "#/components/requestBodies/IndexFilter"}
      responses:
        "200": {$ref: "#/components/responses/Index"}
        default: {$ref: "#/components/responses/Error"}
  /v2/health/live:
    get:
      operationId: serverLive
      summary: Say that the process answers
      responses:
        "200": {$ref: "#/components/responses/Live"}
        default: {$ref: "#/components/responses/Error"}
  /v2/health/ready:
    get:
      operationId: serverReady
      summary: Say whether the server wants traffic
      responses:
        "200": {$ref: "#/components/responses/Ready"}
        "400": {$ref: "#/components/responses/Ready"}
        default: {$ref: "#/components/responses/Error"}
  /v2:
    get:
      operationId: serverMetadata
      summary: Name the server
      responses:
        "200": {$ref: "#/components/responses/ServerMetadata"}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: openAPI
      summary: Return this description
      responses:
        "200": {$ref: "#/components/responses/OpenAPI"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "Either token, if the server has any."}

  parameters:
    model: {name: model, in: path, required: true, schema: {type: string}, description: "NAME, NAME@3 or NAME@alias."}
    version: {name: version, in: path, required: true, schema: {type: string}, description: A number or an alias.}

  requestBodies:
    Rows:
      required: true
      content:
        application/json:
          example: {rows: [{grams: 120, length_cm: 19}], top_k: 2}
          schema:
            type: object
            required: [rows]
            properties:
              rows:
                type: array
                description: Objects that all have the same columns, or lists in the model's order.
                items:
                  oneOf:
                    - {type: object, additionalProperties: {$ref: "#/components/schemas/Cell"}}
                    - {type: array, items: {$ref: "#/components/schemas/Cell"}}
              feature_names: {type: array, items: {type: string}, description: "The columns of rows that are lists."}
              routing: {type: string, enum: [membership, hard, piecewise]}
              band: {type: number, default: 1, description: The half-width of the margin band.}
              top_k: {type: integer, default: 1, description: "Classes to return for a row, the winner included."}
              trace: {type: boolean, description: Return each machine that was evaluated.}
              min_membership: {type: number, description: A row with less is marked uncertain.}
              probabilities: {type: boolean, description: Return each class's probability.}
              thresholds:
                type: object
                additionalProperties: {type: number}
                description: Answer a label when its probability is at least this.
              explain: {type: integer, description: Reasons to return for a row.}
    Inputs:
      required: true
      content:
        application/json:
          example: {inputs: [{name: features, datatype: FP32, shape: [1, 2], data: [120, 19]}]}
          schema:
            type: object
            required: [inputs]
            properties:
              id: {type: string, description: The reply repeats it.}
              parameters: {type: object, properties: {binary_data_output: {type: boolean}}}
              inputs:
                type: array
                description: "One tensor of [rows, features] with any name, or a named tensor for each column."
                items: {$ref: "#/components/schemas/Tensor"}
              outputs:
                type: array
                description: By default, label and membership.
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, enum: [label, membership, memberships, probabilities, out_of_range]}
                    parameters: {type: object, properties: {binary_data: {type: boolean}}}
        application/octet-stream:
          schema: {$ref: "#/components/schemas/BinaryTensors"}
    IndexFilter:
      content:
        application/json:
          schema: {type: object, properties: {ready: {type: boolean, description: Leave out versions that failed to load.}}}

  responses:
    Predictions:
      description: The answers, in the order of the rows.
      content:
        application/json:
          schema:
            type: object
            required: [version, predictions]
            properties:
              version: {type: integer, description: The version that answered.}
              predictions: {type: array, items: {$ref: "#/components/schemas/Prediction"}}
              classes: {type: array, items: {type: string}, description: "The labels, in the order of the probabilities."}
    Outputs:
      description: The outputs, in the order asked for.
      content:
        application/json:
          schema:
            type: object
            required: [model_name, model_version, outputs]
            properties:
              model_name: {type: string}
              model_version: {type: string}
              id: {type: string}
              outputs: {type: array, items: {$ref: "#/components/schemas/Tensor"}}
        application/octet-stream:
          schema: {$ref: "#/components/schemas/BinaryTensors"}
    ModelMetadata:
      description: What the model takes and gives. In a shape, -1 is the number of rows.
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              versions: {type: array, items: {type: string}}
              platform: {type: string}
              inputs: {type: array, items: {$ref: "#/components/schemas/Tensor"}}
              outputs: {type: array, items: {$ref: "#/components/schemas/Tensor"}}
    ModelConfig:
      description: The model's tensors. The parameter "classes" is a JSON list of its labels.
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              platform: {type: string}
              backend: {type: string}
              max_batch_size: {type: integer}
              input: {type: array, items: {$ref: "#/components/schemas/ConfigTensor"}}
              output: {type: array, items: {$ref: "#/components/schemas/ConfigTensor"}}
              parameters: {type: object, additionalProperties: {type: object, properties: {string_value: {type: string}}}}
    Index:
      description: The stored versions.
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              properties:
                name: {type: string}
                version: {type: string}
                state: {type: string, enum: [READY, UNAVAILABLE]}
                reason: {type: string}
    Live:
      description: The process answers.
      content: {application/json: {schema: {type: object, properties: {live: {type: boolean}}}}}
    Ready:
      description: 200 if ready, and 400 if not.
      content: {application/json: {schema: {type: object, properties: {ready: {type: boolean}}}}}
    ServerMetadata:
      description: The server's release, and the extensions of the protocol that it serves.
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              version: {type: string}
              extensions: {type: array, items: {type: string}}
    OpenAPI:
      description: This description.
      content: {application/yaml: {}}
    Error:
      description: 400 bad input, 401 or 403 token, 404 no such model, 413 over a limit, 503 retry, 504 stalled.
      content:
        application/json:
          schema:
            type: object
            required: [error, code]
            properties:
              error: {type: string, description: The message that gRPC gives.}
              code: {type: string, description: "The gRPC status, such as INVALID_ARGUMENT."}
              row: {type: integer, description: "The row at fault, from 1."}
              column: {type: string}
              option: {type: string}

  schemas:
    Cell:
      type: [number, string, boolean, "null"]
      description: A raw value. A date is text such as 2024-03-01, and null is a missing value.
    Prediction:
      type: object
      required: [label, membership, out_of_range, uncertain]
      properties:
        label: {type: string}
        membership: {type: number, description: "A degree from 0 to 1, not a probability."}
        out_of_range: {type: boolean, description: The row is unlike any seen in training.}
        out_of_range_cause: {type: object, properties: {column: {type: string}, reason: {type: string}}}
        uncertain: {type: boolean}
        probabilities: {type: array, items: {type: number}}
        runners_up: {type: array, items: {type: object, properties: {label: {type: string}, membership: {type: number}}}}
        reasons: {type: array, items: {type: object, properties: {column: {type: string}, push: {type: number}, word: {type: string}}}}
        trace:
          type: array
          items:
            type: object
            properties:
              node: {type: integer}
              decision_value: {type: number}
              left: {type: number}
              right: {type: number}
              left_label: {type: string}
              right_label: {type: string}
    Tensor:
      type: object
      required: [name, datatype, shape]
      properties:
        name: {type: string}
        datatype: {type: string, enum: [FP32, FP64, BYTES, BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64]}
        shape: {type: array, items: {type: integer}}
        parameters: {type: object, properties: {binary_data_size: {type: integer}}}
        data: {type: array, items: {}, description: "The cells, row after row, flat or nested."}
    ConfigTensor:
      type: object
      properties:
        name: {type: string}
        data_type: {type: string}
        dims: {type: array, items: {type: integer}}
    BinaryTensors:
      type: string
      format: binary
      description: >-
        The JSON form, whose length is in the header Inference-Header-Content-Length, and then the little-endian
        cells of each tensor that has a binary_data_size.
