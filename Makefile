# A thin front for CMake. `make demo` and `make test` install what they need on Debian, and list it elsewhere.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_OPTIONS ?=
FUZZ_SECONDS ?= 5

# $(call build,FOLDER,CMAKE OPTIONS,TARGET)
define build
@cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
	$(2) $(CMAKE_OPTIONS) >/dev/null
@cmake --build $(1) -j $(JOBS) --target $(3) -- --no-print-directory
endef

.PHONY: all demo test test-all test-heavy test-long sanitize fuzz lint format bench accuracy install uninstall deb dist clean

all:
	@scripts/packages build $(MORE_PACKAGES)
	@echo "Building into $(BUILD)/"
	$(call build,$(BUILD),,all)

demo: all
	@$(BUILD)/bin/judder run --quiet -o $(BUILD)/demo.judder -- $(BUILD)/bin/stutter
	@$(BUILD)/bin/judder report $(BUILD)/demo.judder

test:
	@scripts/packages build test
	$(call build,$(BUILD),-DJUDDER_TESTS=ON -DJUDDER_WERROR=ON,all)
	ctest --test-dir $(BUILD) --output-on-failure -j $(JOBS)
	scripts/pytest $(BUILD) $(JOBS) tests/e2e

test-all: test lint sanitize fuzz test-heavy

# The packages come first, since the build adds the 32-bit agent once there is a compiler for it.
test-heavy:
	@scripts/packages build test heavy cross deb install
	$(call build,$(BUILD),,all)
	scripts/pytest $(BUILD) $(JOBS) tests/heavy

# Those that take minutes or very large tools. They are run before a release, and not in CI.
test-long: all
	@scripts/packages test heavy cross long
	scripts/pytest $(BUILD) 0 tests/long

# The unit tests, and the recorder on real programs, under each sanitizer. Few unit tests have threads.
SANITIZE_OPTIONS = -DJUDDER_TESTS=ON -DJUDDER_WERROR=ON -DJUDDER_I386=OFF
sanitize:
	@scripts/packages build test
	$(call build,$(BUILD)-asan,$(SANITIZE_OPTIONS) -DJUDDER_SANITIZE='address$(comma)undefined',all)
	ctest --test-dir $(BUILD)-asan --output-on-failure -j $(JOBS)
	scripts/pytest $(BUILD)-asan $(JOBS) tests/e2e -m sanitized
	$(call build,$(BUILD)-tsan,$(SANITIZE_OPTIONS) -DJUDDER_SANITIZE=thread,all)
	ctest --test-dir $(BUILD)-tsan --output-on-failure -R 'rings|binary|unwind'
	scripts/pytest $(BUILD)-tsan $(JOBS) tests/e2e -m sanitized
comma := ,

# Each fuzzer for FUZZ_SECONDS, or just those that FUZZERS names.
FUZZ_OPTIONS = -DCMAKE_C_COMPILER=clang -DJUDDER_FUZZ=$(abspath $(BUILD))/bin/judder \
	-DJUDDER_SANITIZE=address,undefined,fuzzer-no-link
fuzz: all
	@scripts/packages fuzz
	$(call build,$(BUILD)-fuzz,$(FUZZ_OPTIONS),fuzzers)
	scripts/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZERS)

lint:
	@scripts/packages build test lint
	$(call build,$(BUILD),-DJUDDER_TESTS=ON -DJUDDER_WERROR=ON,all)
	scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cpp' | xargs clang-format -i

# All of it, or just the parts that PARTS names.
bench: all
	@scripts/packages bench
	/usr/bin/python3 -B bench/run.py --build $(BUILD) $(PARTS)

# How often judder names the right function. ACCURACY takes options, such as --seed 2, and the names of scenes.
accuracy: all
	@/usr/bin/python3 -B bench/accuracy/score.py --build $(BUILD) $(ACCURACY)

# Not every shell expands the tilde in PREFIX=~/.local. The loader finds a library in the system's folders by a cache.
prefix = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
refresh_loader = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(prefix:/=)),ldconfig || true))

install: all
	umask 022 && cmake --install $(BUILD) --prefix "$(prefix)"
	$(refresh_loader)

uninstall: all
	@scripts/uninstall $(BUILD) "$(prefix)"
	$(refresh_loader)

VERSION = $(shell sed -n 's/^project.judder VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)

# Its packages include the compiler for the 32-bit agent, so they come before the build.
deb: MORE_PACKAGES = deb
deb: all
	@scripts/deb $(BUILD) $(VERSION)

# The sources as they were last committed.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=judder-$(VERSION)/ -o $(BUILD)/judder-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-tsan $(BUILD)-fuzz
