# "make help" lists the targets.

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
STAMP      = -X github.com/svmtree/svmtree/internal/version.stamped=$(VERSION)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
FUZZTIME  ?= 30s
MODULES    = $(dir $(wildcard go.mod tools/go.mod tools/*/go.mod test/*/go.mod))
COMPOSE   ?= docker compose
PYTHON    ?= python3

# Generators and linters are built on first use, at the versions in tools/go.mod.
TOOLS ?= $(CURDIR)/.cache/tools
export PATH := $(TOOLS):$(PATH)

.PHONY: build test test-deploy test-image test-python demo tools lint lint-python generate bench bench-python experiments faults fuzz dist up down clean help

build: ## Build bin/svmtree-server and bin/svmtree
	go build -ldflags '$(STAMP)' -o bin/svmtree-server ./cmd/server
	go build -ldflags '$(STAMP)' -o bin/svmtree ./cmd/client

test: ## Run the tests; those that need a missing program are skipped
	go test ./...

test-deploy: ## Test the dashboards, alerts, compose files and manifests
	go -C test/deploy test -count=1 ./...

test-image: ## Build the image with buildah and run it; needs root and a static busybox
	SVMTREE_TEST_IMAGE=1 go -C test/deploy test -count=1 -timeout 30m -run Image ./...

test-python: build ## Test the Python package against the server; docs/python.md lists what it needs
	cd clients/python && $(PYTHON) -m pytest $(ARGS)

demo: build ## Train, classify and show the metrics on a throwaway server
	examples/demo.sh

lint: $(TOOLS)/golangci-lint $(TOOLS)/buf ## Lint the Go code and the protos
	for module in $(MODULES); do (cd $$module && golangci-lint run ./...) || exit; done
	$(TOOLS)/buf lint

lint-python: ## Run ruff on all Python, and mypy on the package
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	cd clients/python && $(PYTHON) -m mypy

generate: $(TOOLS)/buf $(TOOLS)/protoc-gen-go $(TOOLS)/protoc-gen-go-grpc ## Regenerate the committed generated files
	$(TOOLS)/buf generate
	$(TOOLS)/buf build --path proto/svmtree/v1 --as-file-descriptor-set --exclude-source-info \
		--output clients/python/src/svmtree/protos.binpb
	go generate ./internal/kernel
	go -C tools/dashboards run . ../../deploy/grafana/dashboards

bench: build ## Measure speed against scikit-learn, oneDAL, ONNX Runtime and LIBSVM; ARGS are passed on
	go run ./bench $(ARGS)

bench-python: build ## Time the Python package against the command line on a million rows
	cd clients/python && $(PYTHON) -m pytest -q -s tests/bench_classify.py

experiments: build ## Measure accuracy on the reference data; ARGS are passed on
	go run ./bench/experiments $(ARGS)

faults: ## Kill and restart servers and databases under load
	SVMTREE_FAULTS=long go test -count=1 -timeout 40m -v ./test/faults $(ARGS)

fuzz: ## Run every fuzz target for FUZZTIME
	@git grep -Eo '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "./$${file%/*}" || exit; \
	done

dist: $(PLATFORMS:%=dist-%) ## Pack release archives for PLATFORMS into dist/
	cd dist && shasum -a 256 svmtree-$(VERSION)-*.tar.gz > svmtree-$(VERSION).sha256

dist-%: NAME = svmtree-$(VERSION)-$*
dist-%: RELEASE = CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
	go build -trimpath -ldflags '-s -w $(STAMP)'
dist-%:
	$(RELEASE) -o dist/$(NAME)/svmtree-server ./cmd/server
	$(RELEASE) -o dist/$(NAME)/svmtree ./cmd/client
	cp LICENSE README.md dist/$(NAME)/
	tar -C dist -czf dist/$(NAME).tar.gz $(NAME)
	rm -r dist/$(NAME)

up: ## Start the monitored stack; TRAFFIC=1 adds traffic, CLUSTER=1 PostgreSQL and replicas
	deploy/secrets.sh deploy/secrets
	VERSION=$(VERSION) $(COMPOSE) -f deploy/compose.yaml $(if $(CLUSTER),-f deploy/compose.cluster.yaml) \
		$(if $(TRAFFIC),--profile traffic) up --build --detach --remove-orphans
	@echo "Grafana: http://127.0.0.1:$(or $(GRAFANA_PORT),3000), user admin, password in deploy/secrets/grafana-password"
	@echo 'Client:  export SVMTREE_TOKEN_FILE=$(CURDIR)/deploy/secrets/token'

# Each stack names only the volumes that it uses, so both are taken down.
down: ## Stop the stack and keep its data; ARGS=--volumes deletes that too
	$(COMPOSE) -f deploy/compose.yaml -f deploy/compose.cluster.yaml --profile traffic down $(ARGS)
	$(COMPOSE) -f deploy/compose.yaml down $(ARGS)

clean: ## Remove what was built
	rm -rf bin dist .cache

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: $(addprefix $(TOOLS)/,golangci-lint buf protoc-gen-go protoc-gen-go-grpc)

$(TOOLS)/%: tools/go.mod
	go -C tools build -ldflags=-w -o $@ $$(go -C tools list tool | grep '/$*$$')
