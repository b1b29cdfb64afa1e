ARG GO_IMAGE=golang:1.26.8-alpine
ARG RUNTIME_IMAGE=gcr.io/distroless/static-debian13:nonroot
ARG SHELL_IMAGE=busybox:1.37.0

# Go cross-compiles, so the build runs natively whatever the target.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/ \
      -ldflags "-s -w -X github.com/svmtree/svmtree/internal/version.stamped=$VERSION" ./cmd/... \
 && mkdir -p /skeleton/data && chmod 700 /skeleton/data

# Trains the example model and sends it traffic, for deploy/compose.yaml.
FROM $SHELL_IMAGE AS example
COPY --from=build /out/client /usr/local/bin/svmtree
COPY --chown=65532:65532 deploy/example.sh examples/data/satimage.*.csv.gz /example/
WORKDIR /example
USER 65532:65532
ENTRYPOINT ["/bin/sh", "/example/example.sh"]

FROM $RUNTIME_IMAGE AS server
COPY --from=build /out/server /usr/local/bin/svmtree-server
COPY --from=build /out/client /usr/local/bin/svmtree
# A new volume takes its owner from this directory.
COPY --from=build --chown=65532:65532 /skeleton/ /
# The server listens on these only once it has a token or mutual TLS.
ENV SVMTREE_GRPC_ADDR=:50051 SVMTREE_HTTP_ADDR=:9464 SVMTREE_STORE=/data/svmtree.db
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 50051 9464
HEALTHCHECK --interval=5s --timeout=3s --start-period=1m CMD ["/usr/local/bin/svmtree-server", "healthcheck"]
ENTRYPOINT ["/usr/local/bin/svmtree-server"]
