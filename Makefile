# CONTRIBUTING.md says what each target does, and which programs it needs on PATH.
# e2e also needs BERGFS_ENGINES_PYTHON to name a Python with the packages of .ci/engines.txt.

# The go command leaves directories named testdata out of ./...
PACKAGES := ./... ./testdata

export CGO_ENABLED ?= 0

.PHONY: build demo test services race raceall fuzz e2e faults soak bench package installcheck bootcheck cross lint fixtures check

build:
	go build -o bin/bergfs ./cmd/bergfs

# make demo DIR=path chooses the demo's directory.
demo: build
	bin/bergfs demo $(if $(DIR),"$(DIR)")

test:
	go test $(PACKAGES)

# The packages with tests that start a real server.
SERVICE_PACKAGES = $(sort $(dir $(shell grep -rl --exclude-dir=_data --include='*_test.go' '^//go:build services' .)))

services:
	go test -tags services $(SERVICE_PACKAGES)

# The race detector compiles everything anew, so this leaves out what needs a cloud SDK or SQLite.
race:
	CGO_ENABLED=1 go test -race ./cache ./fusefs ./snapshotfs ./internal/base/fair ./internal/table/... \
		./internal/catalog/hadoop ./internal/catalog/hive ./internal/catalog/metafile ./internal/store/remote

raceall: race
	CGO_ENABLED=1 go test -race ./iceberg ./internal/catalog/... ./internal/store/... ./internal/resolve/splice ./internal/resolve/pack
	CGO_ENABLED=1 go test -race ./internal/resolve -seeds 10
	CGO_ENABLED=1 go build -race -o bin/bergfs-race ./cmd/bergfs
	BERGFS=bin/bergfs-race python e2e/soak.py --seconds 10 --deadline 60

# make fuzz PACKAGES=./internal/format/orc FUZZTIME=40s chooses where and for how long. Unless
# told otherwise, Go stops fuzzing for up to a minute to shrink each new input.
# A bare "context deadline exceeded" as the time ends, with no failing input written, is
# a race in Go itself (golang/go#75804): run that package again.
FUZZTIME ?= 10s

fuzz:
	set -e; for p in $$(go list $(PACKAGES)); do for f in $$(go test -list '^Fuzz' $$p | grep '^Fuzz'); do \
		go test $$p -run '^$$' -fuzz "^$$f\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; done; done

e2e: build
	pytest --ignore e2e/test_faults.py --ignore e2e/test_install.py

# Needs root, to mount a small tmpfs.
faults: build
	pytest e2e/test_faults.py

SOAKTIME ?= 1200

soak: build
	python e2e/soak.py --seconds $(SOAKTIME)

# make bench ARGS='read list --runs 3' chooses sections and sizes; ARGS=--help lists them.
bench: build
	cd tools && go build -o ../bin/peer ./peer
	PYTHONPATH=e2e python -m bench $(ARGS)

PLATFORMS := linux/amd64 linux/arm64 darwin/arm64

# make package TARGETS='linux/arm64 darwin/arm64' chooses the platforms, and TARGETS=all takes each.
TARGETS ?= $(shell go env GOOS)/$(shell go env GOARCH)
TRIMPATH ?= -trimpath

package: build
	TRIMPATH=$(TRIMPATH) bash packaging/build $(patsubst all,$(PLATFORMS),$(TARGETS))

# Needs root, to run dpkg. With -trimpath, every package would be compiled anew.
installcheck:
	$(MAKE) package TRIMPATH=
	pytest e2e/test_install.py

# Needs root, to build the image. make bootcheck STAGES='install reboot' chooses what runs in it.
bootcheck:
	$(MAKE) package TRIMPATH=
	bash packaging/bootcheck/host $(STAGES)

# Checks types for the other platforms. `make package TARGETS=all` compiles for them.
cross:
	cd tools && go build -o ../bin/typecheck ./typecheck
	set -e; for p in $(filter-out linux/amd64,$(PLATFORMS)); do echo $$p; GOOS=$${p%/*} GOARCH=$${p#*/} bin/typecheck; done

# The cache holds absolute paths. If checkouts share it, //nolint is looked for in the other one's files.
lint: export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run --build-tags services $(PACKAGES)
	cd tools && golangci-lint run ./...
	ruff check .
	ruff format --check .
	mypy

fixtures:
	cd tools && go run ./mkwarehouse ../testdata

check: lint test services raceall e2e faults cross installcheck
