NAME ?= fuse-stuck-terminating
# More flags for `wedge run`, such as ARGS=--keep.
ARGS ?=
IMAGES ?= auto
# For `make nightly`: a share such as 1/3, and an earlier night's folder or result.json.
SHARD ?=
AGAINST ?=
# For `make bench`: fresh, repeats, busy and nodes are rows too. TIMES, unless 0, is how often a row repeats.
ROWS ?= diagnose lab edit flagship fuse catalogue explore
TIMES ?= 0

# Only the node agent and the race detector need cgo. Without it, build, lint and the live tests share one cache.
export CGO_ENABLED := 0
with_cgo := CGO_ENABLED=1 CGO_CFLAGS='-O2 -Wno-deprecated-declarations'
# The compiler is quicker if it collects its garbage less often.
quick_compiler := GOGC=400 GOMEMLIMIT=1GiB
live := WEDGE_IMAGES=$(IMAGES) go test -tags live -count=1 -timeout 6h -v
nightly := reports/out/nightly

.PHONY: build engine engine-down browser scenario test unit nightly lint bench guest generate dist

build:
	@echo "building bin/wedge (some minutes the first time)" >&2
	@$(quick_compiler) go build -o bin/wedge ./harness/cmd/wedge

engine:
	@hack/engine.sh up

engine-down: build
	bin/wedge lab down
	hack/engine.sh down

scenario: engine build
	bin/wedge run $(NAME) --images $(IMAGES) --out reports/out/scenario $(ARGS)

browser:
	@hack/browser.sh

# These packages only parse and write text. They start no goroutine, and the race detector would add ten minutes to their property tests.
sequential := /(ingest|scenario|reproduce|bundle|scrub)$$

# `make lint` runs vet, which under -race would go through every dependency again.
unit:
	$(with_cgo) go test -race -vet=off -timeout 20m $$(go list ./... | grep -Ev '$(sequential)')
	go test -vet=off -timeout 20m $$(go list ./... | grep -E '$(sequential)')

test: browser engine build unit
	$(live) ./harness/internal/report/page
	$(live) ./scenarios -ginkgo.v -ginkgo.label-filter='!nightly'

# The index is written whether or not the suite passed. What is not sharded runs with the first shard.
nightly: engine build
	rm -rf $(nightly) && mkdir -p $(nightly)
	WEDGE_SHARD=$(SHARD) $(live) ./scenarios -ginkgo.v -ginkgo.timeout=6h -ginkgo.junit-report=$(CURDIR)/$(nightly)/suite.xml \
	  -ginkgo.label-filter='nightly$(if $(filter-out 1/%,$(SHARD)), && !once)'; \
	  suite=$$?; bin/wedge report $(nightly) --out $(nightly) $(if $(AGAINST),--against $(AGAINST)) $(if $(SHARD),|| true); report=$$?; \
	  [ $$suite = 0 ] || echo "nightly: the suite FAILED, whatever the index says; see $(nightly)/suite.xml" >&2; exit $$((suite || report))

lint:
	@hack/lint.sh

bench: build $(if $(filter-out diagnose,$(ROWS)),engine)
	$(if $(filter diagnose,$(ROWS)),hack/bench-diagnose.sh)
	$(if $(filter-out diagnose,$(ROWS)),go run ./harness/cmd/dev/bench -images $(IMAGES) -times $(TIMES) $(filter-out diagnose,$(ROWS)))

guest: engine build
	IMAGES=$(IMAGES) hack/guest.sh

generate:
	go run ./harness/cmd/dev/generate

dist:
	@$(quick_compiler) hack/dist.sh
