# build, demo and test need only Go and make. The other targets install their tools under .tools.

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME  ?= 30s
MODULES    = $(shell find . -name '.?*' -prune -o -name go.mod -exec dirname {} \;)

export CGO_ENABLED = 0

# Nothing started from here may reach a real AWS account, whatever the caller's environment holds.
export AWS_ENDPOINT_URL = http://127.0.0.1:1
export AWS_ACCESS_KEY_ID = test
export AWS_SECRET_ACCESS_KEY = test
export AWS_EC2_METADATA_DISABLED = true
unexport AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN AWS_IGNORE_CONFIGURED_ENDPOINT_URLS
unexport AWS_ENDPOINT_URL_SQS AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL_SNS

.PHONY: build demo test proofs test-race vet lint fuzz test-independent test-models check-deploy dist soak soak-postgres nights october bench

build:
	go build -ldflags '-X main.version=$(VERSION)' -o despatch ./cmd/despatch

demo: build
	./despatch demo

test:
	go test -timeout 30m ./...
	@# go test shows a skip only with -v.
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || echo 'PostgreSQL was not found, so its tests skip'
	@command -v pgbouncer >/dev/null || test -x /usr/sbin/pgbouncer || echo 'PgBouncer was not found, so its tests skip'
	@command -v mariadb-install-db >/dev/null || echo 'MariaDB was not found, so its tests skip'
	@command -v chromium >/dev/null || echo 'Chromium was not found, so its tests skip'

# make test plays a sample of these.
proofs:
	go test ./test/proof -full -timeout 30m

# The month and the tests of thousands of orders are left out: they take minutes under the detector, and shorter stories take the same paths.
# So are the packages that only check files or drive a built binary, in which the detector would see none of the product.
# SQLite's translated C is not instrumented, since that would take half of the time. Leaving out its other packages gives false reports.
test-race:
	CGO_ENABLED=1 go test -race -gcflags 'modernc.org/sqlite/lib=-race=false' -timeout 40m \
		-skip '^Test(ThirtyDays|WholeNights|ABusyDayIsAuditedByReport|WithNoReportTheOrdersAreRead|ARunThatCannotHoldTheWholeQueue)' \
		$$(go list ./... | grep -v -e /deploy -e /test/cluster -e /test/dbtest)

vet:
	for module in $(MODULES); do go -C $$module vet -tags independent,models ./... || exit; done

# The linter's cache holds absolute paths, so one that checkouts share reports on another checkout's files.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint-cache
lint:
	scripts/install-tools golangci-lint
	for module in $(MODULES); do (cd $$module && "$(CURDIR)/.tools/golangci-lint/bin/golangci-lint" run --allow-serial-runners ./...) || exit; done

fuzz:
	scripts/fuzz $(FUZZTIME)

test-independent: build
	scripts/install-tools fauxqs moto
	go test -tags independent -count 1 -v ./test/independent

# The vendors' models are not ours to publish. docs/marketplace-checks.md lists what the folder must hold.
test-models:
ifeq ($(MODELS),)
	@echo "test-models skipped: set MODELS to the folder that holds the vendors' models (see docs/marketplace-checks.md)"
else
	folder=$$(cd "$(MODELS)" && pwd) && go test -tags models -count 1 ./test/models -models "$$folder"
endif

check-deploy: build
	scripts/install-tools cfn-lint promtool shellcheck tofu
	scripts/check-deploy

dist:
	scripts/dist $(VERSION) $(PLATFORMS)

soak:
	go -C test/proof test -run '^TestBadEvenings$$' -evenings 10000 -timeout 0

# Each evening has a database of its own, and together they take some 5 GB under the temporary folder until the end.
soak-postgres:
	go -C test/proof test -run '^TestBadEvenings$$' -evenings 500 -postgres -timeout 0

nights:
	go -C test/proof test -run '^TestWholeNights$$' -nights -timeout 0

october:
	go test ./test/proof -run '^TestOctober$$' -v -chart $(CURDIR)/docs/october.svg

bench:
	bench/run
