# "make help" lists the targets. They need only Go, git and make.

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := v2.15.0
CLUSTER_API_VERSION := v1.14.2

# One setting everywhere lets both modules share a build cache.
export CGO_ENABLED := 0

BIN := $(CURDIR)/bin
PROGRAMS := capstan-hub capstan-agent capstanctl

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -X capstan.dev/capstan/pkg/version.stamped=$(VERSION)

# required(go.mod, module) is the version of a module that a go.mod asks for.
required = $(shell awk '$$1 == "$(2)" && $$2 ~ /^v/ { print $$2 }' $(1))

# Unstamped, the API server reports v0.0.0, which kubectl and charts refuse.
KUBERNETES_VERSION = $(call required,test/controlplane/go.mod,k8s.io/kubernetes)
KUBERNETES_NUMBERS = $(subst ., ,$(KUBERNETES_VERSION:v%=%))
KUBERNETES_LDFLAGS = $(foreach package,k8s.io/component-base/version k8s.io/client-go/pkg/version, \
	-X $(package).gitVersion=$(KUBERNETES_VERSION) \
	-X $(package).gitMajor=$(word 1,$(KUBERNETES_NUMBERS)) \
	-X $(package).gitMinor=$(word 2,$(KUBERNETES_NUMBERS)))
HELM_LDFLAGS = -X helm.sh/helm/v3/internal/version.version=$(call required,go.mod,helm.sh/helm/v3)

# Tests run programs from bin/, which Go's test cache cannot see change.
TEST_FLAGS := -count=1 -timeout=20m
TEST_PACKAGES = $(shell go list ./... | grep -v '/test/e2e$$')

.DELETE_ON_ERROR:

##@ Trying it

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ { printf "\n%s\n", substr($$0, 5) } /^[a-z-]+:.*## / { printf "  %-18s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# The demo is built and then run, because "go run" would stand between it and its signals.
.PHONY: demo
demo: sandbox ## Roll profiles out to a local fleet, until Ctrl-C. ONCE=1 checks the result and exits.
	@go build -o bin/demo ./test/demo
	@exec bin/demo $(if $(filter-out 0,$(ONCE)),-once)

##@ Building

.PHONY: build
build: ## Build capstan-hub, capstan-agent and capstanctl into bin/.
	@echo "Building $(PROGRAMS) (about 5 minutes the first time, then seconds)"
	@go build -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS:%=./cmd/%)

.PHONY: sandbox
sandbox: build bin/helm bin/controlplane bin/kubectl bin/cluster-crd.yaml ## Build all that the tests, the demo and the benchmarks run.

bin/helm: go.mod
	@echo "Building helm (about a minute the first time)"
	@go build -ldflags '$(HELM_LDFLAGS)' -o $@ helm.sh/helm/v3/cmd/helm
	@touch $@

bin/controlplane: $(wildcard test/controlplane/*.go) test/controlplane/go.mod test/controlplane/go.sum
	@echo "Building etcd and Kubernetes $(KUBERNETES_VERSION) from source (about 8 minutes on 2 cores, once)"
	@go build -C test/controlplane -buildvcs=false -ldflags '$(KUBERNETES_LDFLAGS)' -o '$(BIN)/controlplane' .
	@touch $@

bin/kubectl: | bin/controlplane
	@ln -sf controlplane $@

# The module that holds Cluster API's CRDs is too heavy for go.mod, so it is fetched from outside any module.
bin/cluster-crd.yaml: Makefile
	@mkdir -p bin
	@module=$$(cd / && go mod download -json sigs.k8s.io/cluster-api@$(CLUSTER_API_VERSION)) || { echo "$$module" >&2; exit 1; }; \
	cat "$$(echo "$$module" | awk -F '"' '$$2 == "Dir" { print $$4 }')/core/config/crd/bases/cluster.x-k8s.io_clusters.yaml" > $@

define generate
rm -f manifests/crds/*.yaml && \
'$(BIN)/controller-gen' object crd paths=./api/... output:crd:dir=manifests/crds && \
'$(BIN)/controller-gen' rbac:roleName=capstan-hub paths=./controllers/hub/... output:rbac:dir=manifests/hub
endef

.PHONY: generate
generate: controller-gen ## Write the deep copies, the CRDs and the hub's role from the Go source.
	$(generate)

##@ Checking

.PHONY: test
test: sandbox ## Run the unit tests, then the end-to-end suite.
	@go test $(TEST_FLAGS) $(TEST_PACKAGES)
	go tool ginkgo --procs=6 ./test/e2e

.PHONY: test-long
test-long: export CGO_ENABLED := 1
test-long: ## Run every test, and the programs under test, with the race detector. Needs a C compiler.
	@$(MAKE) --no-print-directory sandbox
	go build -race -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS:%=./cmd/%)
	@go test -race $(TEST_FLAGS) $(TEST_PACKAGES)
	go tool ginkgo --race --procs=6 ./test/e2e

.PHONY: bench
bench: sandbox ## Measure delivery, drift repair, onboarding and plan on a local fleet.
	go test ./test/bench -run '^$$' -bench . -benchtime 20x

.PHONY: lint
lint: golangci-lint ## Run the linters and check formatting, in both modules.
	bin/golangci-lint run ./...
	cd test/controlplane && '$(BIN)/golangci-lint' run ./...

.PHONY: verify-generated
verify-generated: controller-gen ## Fail if "make generate" would change anything.
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -R go.mod go.sum api controllers manifests pkg "$$copy" && \
	(cd "$$copy" && $(generate)) && \
	if ! { diff -ru api "$$copy/api" && diff -ru manifests "$$copy/manifests"; }; then \
		echo 'Generated files are stale: run "make generate".' >&2; exit 1; \
	fi

##@ Tools

.PHONY: tools
tools: controller-gen golangci-lint ## Install the pinned controller-gen and golangci-lint into bin/.

# install(package, version) does nothing when bin/ already has that version.
define install
@go version -m bin/$@ 2>/dev/null | awk '$$1 == "mod" && $$3 == "$(2)" { found = 1 } END { exit !found }' || { \
	echo "Installing $@ $(2) (a few minutes, once)"; GOBIN='$(BIN)' go install $(1)@$(2); }
endef

.PHONY: controller-gen
controller-gen:
	$(call install,sigs.k8s.io/controller-tools/cmd/controller-gen,$(CONTROLLER_GEN_VERSION))

.PHONY: golangci-lint
golangci-lint:
	$(call install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,$(GOLANGCI_LINT_VERSION))
