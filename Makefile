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

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME ?= 10s
SEEDS ?= 1-10
FAULTS ?= 60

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

# Tests run programs from bin/, which Go's test cache cannot see change. "go vet" is a step of its own.
TEST_FLAGS := -count=1 -timeout=20m -vet=off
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
generate: controller-gen ## Write the deep copies, the CRDs, the hub's role, the API reference and the JSON Schema from the Go source.
	$(generate)
	go run ./tools/apidocs

##@ Packaging

.PHONY: dist
dist: ## Write the archives, install.yaml, the chart, the image and their checksums into dist/. IMAGE names the image in them.
	@rm -rf dist
	@go run ./tools/dist -version '$(VERSION)' -image '$(IMAGE)' -platforms '$(PLATFORMS)'

.PHONY: push
push: ## Push the image in dist/ to IMAGE, with the login of "docker login". PLAIN_HTTP=1 does without TLS.
	@go run ./tools/dist -push -image '$(IMAGE)' $(if $(PLAIN_HTTP),-plain-http)

##@ Checking

.PHONY: test
test: sandbox ## Run the unit tests, then the end-to-end suite.
	@go test $(TEST_FLAGS) $(TEST_PACKAGES)
	go tool ginkgo --procs=6 --label-filter='!long' ./test/e2e

.PHONY: test-long
test-long: test-race fuzz ## Run test-race and fuzz.

# A program that a spec kills has no exit code to report a race with, so all report to files.
.PHONY: test-race
test-race: sandbox ## Run every test, the long ones too, with the race detector in them and in the programs. Needs a C compiler.
	@rm -rf bin/races && mkdir bin/races
	CGO_ENABLED=1 go build -race -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS:%=./cmd/%)
	@export CGO_ENABLED=1 GORACE='log_path=$(BIN)/races/race atexit_sleep_ms=0'; status=0; \
	go test -race $(TEST_FLAGS) $(TEST_PACKAGES) || status=1; \
	go tool ginkgo --race --procs=4 --timeout=2h ./test/e2e || status=1; \
	if cat bin/races/* 2>/dev/null; then status=1; fi; exit $$status

# Only the package under test is instrumented. With "go test -fuzz", all of Kubernetes and Helm would be too.
.PHONY: fuzz
fuzz: ## Run each fuzzer for FUZZTIME, and each property on 1,000 new cases.
	@set -e; for dir in $$(grep -rl --include='*_test.go' '^func Fuzz' . | xargs -n1 dirname | sort -u); do \
		go test -c -gcflags=-d=libfuzzer -o bin/fuzz.test $$dir; \
		for fuzzer in $$(cd $$dir && '$(BIN)/fuzz.test' -test.list '^Fuzz'); do \
			echo "$$dir $$fuzzer"; \
			(cd $$dir && '$(BIN)/fuzz.test' -test.run '^$$' -test.fuzz "^$$fuzzer\$$" -test.fuzztime $(FUZZTIME) -test.fuzzcachedir '$(BIN)/fuzz'); \
		done; \
	done
	RAPID_SEED=0 RAPID_CHECKS=1000 go test $(TEST_FLAGS) $$(grep -rl --include='*_test.go' 'pgregory.net/rapid' . | xargs -n1 dirname | sort -u)

.PHONY: chaos
chaos: sandbox ## Break a local fleet at random, and check that nothing is lost. SEEDS=3,7 replays two seeds.
	go test ./test/chaos -count=1 -timeout=0 -v -run '^TestChaos$$' -seeds $(SEEDS) -faults $(FAULTS) -quiet 6s

.PHONY: chaos-sabotage
chaos-sabotage: sandbox ## Show that the chaos checker catches programs that are broken on purpose.
	go test ./test/chaos -count=1 -timeout=0 -v -run '^TestSabotageIsCaught$$' -sabotage

.PHONY: test-dist
test-dist: PLATFORMS = linux/$(shell go env GOARCH)
test-dist: sandbox dist ## Deploy with the packaged programs: from the archive, from the image and from "go install". Needs Linux.
	go test $(TEST_FLAGS) ./tools/dist -ginkgo.label-filter=dist

.PHONY: test-kind
test-kind: IMAGE = capstan.local/capstan:kind
test-kind: PLATFORMS = linux/$(shell go env GOARCH)
test-kind: build dist ## Install on two kind clusters and deploy to one. Needs Docker, kind and kubectl.
	test/kind/run '$(IMAGE)'

.PHONY: bench
bench: sandbox ## Measure single changes on a small fleet, and then run the scale tests.
	go test ./test/bench -run '^$$' -bench 'EditTo|DriftTo|FirstAddOn|PlanOver' -benchtime 20x
	go test ./test/bench -run '^$$' -bench 'RealFleet|HeavyAddOn|SimulatedFleet' -benchtime 1x -timeout 0
	go test ./test/bench -run '^$$' -bench SimulatedFleet -benchtime 1x -timeout 0 \
		-simulated-clusters 2000 -simulated-profiles 2 -simulated-skip 'idle|label|change|restart|reconnect|remove|bare'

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
