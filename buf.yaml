version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_FIELD
    - COMMENT_RPC
  except:
    # Google's API design guide has Get return the resource itself.
    - RPC_RESPONSE_STANDARD_NAME
    - RPC_REQUEST_RESPONSE_UNIQUE
  # Classify and its streaming twin take the same request.
  ignore_only:
    RPC_REQUEST_STANDARD_NAME:
      - proto/svmtree/v1/service.proto
    # The Open Inference Protocol fixes its package's name.
    PACKAGE_VERSION_SUFFIX:
      - proto/inference
    # Triton fixes the names of its datatypes.
    ENUM_VALUE_PREFIX:
      - proto/inference
    ENUM_ZERO_VALUE_SUFFIX:
      - proto/inference
