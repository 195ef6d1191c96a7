BIN := $(or $(CARGO_TARGET_DIR),target)/debug
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
SANDBOX := $(BIN)/sandbox
GO_BIN := $(CURDIR)/.tools/go
UPSTREAM_CRDS := $(abspath $(or $(CARGO_TARGET_DIR),target)/upstream-crds)
SCRIPTS := .ci/run $(wildcard hack/*.sh)

# More threads than cores: a test against the API server spends much of its time waiting.
export RUST_TEST_THREADS ?= 4

.PHONY: help build manifests test test-mcm test-gardener upstream-crds test-nfs test-image test-install demo bench bench-shoots sandbox kind-up kind-test kind-down lint

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# With the example, the dependencies get the same features as for the tests, and are built only once.
build: ## Build gardener-worker and the sandbox, unoptimised
	cargo build --locked --workspace --bins --examples

test: ## Run the tests, on a real API server where they need one
	cargo test --locked --workspace --no-fail-fast

test-mcm: ## Run the tests with the real machine-controller-manager (needs Go)
	cargo test --locked --workspace --test cluster -- --ignored real_mcm

# The scenarios mostly wait for MCM, so all run at once.
test-gardener: build ## Let Gardener's own code drive the binary (needs Go; ARGS go to `go test`)
	go build -C hack -ldflags='-s -w' -o $(GO_BIN)/ tool ./mcm
	ETCD=$$($(SANDBOX) tool etcd) KUBE_APISERVER=$$($(SANDBOX) tool kube-apiserver) KUBECTL=$$($(SANDBOX) tool kubectl) \
	GARDENER_APISERVER=$(GO_BIN)/gardener-apiserver GARDENER_RESOURCE_MANAGER=$(GO_BIN)/gardener-resource-manager \
	MCM=$(GO_BIN)/mcm GARDENER_WORKER=$(abspath $(BIN))/gardener-worker \
	go test -C hack ./gardener -ldflags='-s -w' -vet=off -count=1 -parallel=32 -timeout=20m $(ARGS)

upstream-crds: ## Write upstream's CRDs to target/upstream-crds, for SANDBOX_CRDS (needs Go)
	go run -C hack ./gardener/cmd/crds $(UPSTREAM_CRDS)

test-nfs: ## Run the test with the real NFS-Ganesha (needs root on Debian 12)
	hack/test-nfs.sh

test-image: ## Build the image with Buildah, and run it as a kubelet would (needs root)
	hack/test-image.sh

test-install: build ## Install the last commit in three ways outside the checkout, and run it
	hack/test-install.sh $(BIN)

manifests: ## Write the generated manifests again
	UPDATE_MANIFESTS=1 cargo test --locked --workspace --test offline are_current -- --test-threads=1

demo: build ## Take a Worker through its life, and stop a bad image, in a throw-away seed
	@$(SANDBOX) up --controller $(BIN)/gardener-worker -- hack/demo.sh $(BIN)

bench: ## Measure a release build on a full seed (ARGS=--help lists the choices)
	cargo build --locked --workspace --release
	@$(RELEASE)/sandbox bench --controller $(RELEASE)/gardener-worker $(ARGS)

bench-shoots: ## Measure forecast and the webhook in a release build (needs Go)
	cargo build --locked --release
	@go run -C hack ./gardener/cmd/bench $(ARGS) $(abspath $(RELEASE))/gardener-worker

sandbox: build ## Run a seed and the controller on loopback until Ctrl-C
	@$(SANDBOX) up --controller $(BIN)/gardener-worker

kind-up: ## Create a kind cluster with the image, the CRDs and the chart (needs Docker)
	hack/kind.sh up

kind-test: ## Take a Worker through its life on that cluster
	hack/kind.sh test

kind-down: ## Delete that cluster
	hack/kind.sh down

lint: build ## Check the Rust, Go and shell sources
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps --lib
	shellcheck=$$($(SANDBOX) tool shellcheck) && "$$shellcheck" $(SCRIPTS)
	helm=$$($(SANDBOX) tool helm) && "$$helm" lint --strict --quiet charts/gardener-extension-*
	actionlint=$$($(SANDBOX) tool actionlint) && "$$actionlint"
	cd hack && gofmt -d . && test -z "$$(gofmt -l .)" && go vet ./...
