# Nothing here needs cgo, and one setting throughout means one build cache.
export CGO_ENABLED := 0

FUZZTIME ?= 20s
TESTCLUSTER := bin/testcluster
WITH_CLUSTER := $(TESTCLUSTER) run --

.PHONY: build test lint demo demo-down chaos corpus bench fuzz clean tools testcluster

build:
	go build -o bin/installer ./cmd/installer

test: tools testcluster
	$(WITH_CLUSTER) go test -count=1 -parallel 8 -timeout 20m ./...

lint:
	go vet -tags corpus ./...
	bin=$$(hack/tools.sh lint) && "$$bin/golangci-lint" run

demo: tools testcluster build
	@hack/demo.sh

demo-down: testcluster
	$(TESTCLUSTER) down

chaos: tools testcluster
	INSTALLER_CHAOS_SEEDS=200 $(WITH_CLUSTER) go test -count=1 -parallel 16 -timeout 6h -v ./test/e2e -run TestChaos

corpus: tools testcluster
	$(if $(CORPUS),,$(error name the folder of published manifests: make corpus CORPUS=DIR))
	INSTALLER_CORPUS="$(abspath $(CORPUS))" $(WITH_CLUSTER) go test -count=1 -timeout 30m -v -tags corpus ./test/e2e -run TestCorpus

bench: tools
	go test -run '^$$' -bench . -benchtime 5x -timeout 30m ./test/bench

fuzz:
	hack/fuzz.sh $(FUZZTIME)

clean:
	rm -rf bin

tools:
	@hack/tools.sh >/dev/null

testcluster:
	go build -o $(TESTCLUSTER) ./test/cluster/testcluster
