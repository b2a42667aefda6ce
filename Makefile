.PHONY: build test fuzz lint soak simulate demo install uninstall dist clean
.PHONY: bench bench-growth bench-storage bench-path bench-tape

# Static programs run on any worker, whatever its libraries. They name their commit, whatever GOFLAGS says.
build:
	CGO_ENABLED=0 go build -trimpath -buildvcs=auto -o bin/ ./cmd/...

# The tests are compiled as the programs were, so that nothing is compiled twice. A plain go test gives properties new seeds.
test: build
	CGO_ENABLED=0 RAPID_SEED=1 CRS_TEST_BIN="$(CURDIR)/bin" scripts/test.sh -trimpath -timeout 9m ./...

# Each parser is fuzzed for FUZZTIME. A failing input is saved in its package's testdata.
FUZZTIME ?= 1m
fuzz:
	for package in ./jobfile ./condor ./internal/hsi; do \
		CGO_ENABLED=0 go test -trimpath -run '^$$' -fuzz . -fuzztime $(FUZZTIME) $$package || exit; \
	done

lint:
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "run gofmt -w on:" $$files; exit 1; }
	CGO_ENABLED=0 go vet -trimpath ./...
	dir=$$(scripts/fetch.sh golangci-lint) && CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath" "$$dir/golangci-lint" run ./...

# Other sizes and seeds: ARGS="-soak.jobs 500 -soak.faults 50 -soak.seed 2".
soak: build
	CGO_ENABLED=0 CI=true CRS_TEST_BIN="$(CURDIR)/bin" go test -trimpath -v -run '^TestSoak$$' -timeout 1h ./e2e -soak.jobs 2000 -soak.faults 200 $(ARGS)

# docs/performance.md describes each benchmark. ONLY names some, and ARGS has their flags.
BENCH = CGO_ENABLED=0 CI=true CRS_TEST_BIN="$(CURDIR)/bin" go test -trimpath -run '^$$' -benchtime 1x -timeout 1h
ONLY ?= Commands|TrivialJobs|Submitd|Logserver|Latency
bench: build
	$(BENCH) -bench '$(ONLY)' ./bench/system $(ARGS)

bench-growth: build
	$(BENCH) -bench Growth ./bench/system $(ARGS)

bench-path: build
	$(BENCH) -bench 'Campaign|Shares' ./bench/system

bench-storage: build
	$(BENCH) -bench . ./bench/storage

# The flags are in docs/planner.md, for example ARGS="-seed 2 -window 5000 -json".
bench-tape:
	@CGO_ENABLED=0 go run -trimpath ./bench/tape $(ARGS)

# SEED=N replays one seed, with a trace.
SEEDS ?= 10000
SEED ?= 0
simulate:
	CGO_ENABLED=0 go test -trimpath -run '^TestSimulation$$' -count 1 -timeout 0 ./submitd $(if $(filter 0,$(SEED)),-seeds $(SEEDS),-v -seed $(SEED))

demo: build
	bin/crsctl demo

PREFIX ?= /usr/local
install uninstall:
	@PREFIX="$(patsubst ~/%,$(HOME)/%,$(PREFIX))" DESTDIR="$(DESTDIR)" packaging/package.sh $@

# A tarball, a .deb and an .rpm for each architecture, in dist/. FAST=1 hardly compresses them.
ARCHES ?= amd64 arm64
PACKAGES ?= deb rpm
dist:
	@ARCHES="$(ARCHES)" PACKAGES="$(PACKAGES)" FAST="$(FAST)" packaging/package.sh dist

clean:
	rm -rf bin dist
