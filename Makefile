# The commands of the project; CMakeLists.txt does the building. See docs/building.md.
JOBS ?= $(shell nproc)
ARGS ?= examples/tour.py
PREFIX ?= /usr/local
FLAVOUR := release
LIBRARY := build/lib/python3.14
export STDLIB

# $(call build,FOLDER,FLAVOUR[,PROFILE])
define build
	@cmake -S . -B $1 -G Ninja -DFLAVOUR=$2 -DPROFILE=$3 -DCMAKE_EXE_LINKER_FLAGS="$(LDFLAGS)" --log-level=WARNING >/dev/null
	@ninja -C $1 -j $(JOBS) $(NINJAFLAGS)
endef

.PHONY: all dev debug shared release install package staged run test test-slow test-tools fuzz lint reference setup clean

all: setup
	$(call build,build/optimised,optimised)
	@ln -sf optimised/krait optimised/krait-config build

dev debug shared: setup
	$(call build,build/$@,$@)

release: setup
	$(call build,build/release,release,generate)
	@mv build/release/krait build/release/krait-instrumented
	@find build/release -name '*.gcda' -delete
	scripts/train build/release/krait-instrumented
	$(call build,build/release,release,use)

# A release build is slow, so one that is newer than the sources is installed as it is.
build/release/krait: CMakeLists.txt $(shell find include src -type f)
	$(MAKE) release
build/optimised/krait: all

staged: all build/$(FLAVOUR)/krait
	@packaging/stage build/$(FLAVOUR)/krait build/package/tree
	@cmake -S packaging -B build/package -G Ninja --log-level=WARNING >/dev/null

install: staged
	cmake --install build/package --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package: staged
	cd build/package && cpack

run: all
	build/krait $(ARGS)

# The tests use a shared build if there is one, so it must be current.
test: all test-tools $(if $(wildcard build/shared),shared)
	@ninja -C build/optimised -j $(JOBS) krait-faults
	build/krait tests/run.py

test-slow: all debug shared reference test-tools
	@scripts/install-packages c++:g++ git
	build/krait tests/run.py --timeout 3600 tests/*/slow
	@ninja -C build/debug -j $(JOBS) krait-faults
	build/debug/krait tests/run.py --leaks --timeout 3600

fuzz: setup
	@scripts/install-packages clang c++:g++ llvm-symbolizer:llvm
	@cmake -S . -B build/fuzz -G Ninja -DFLAVOUR=fuzz -DCMAKE_C_COMPILER=clang -DJIT=OFF --log-level=WARNING >/dev/null
	@ninja -C build/fuzz -j $(JOBS) krait-fuzz
	build/fuzz/krait-fuzz tests/robustness/fuzz.py $(FUZZ)

test-tools:
	@scripts/install-packages gdb dot:graphviz openssl pkg-config tmux
	@scripts/install-packages perf:linux-perf || echo "The test that needs perf will be skipped."

lint: all reference
	scripts/lint

reference:
	@scripts/install-reference build/reference

setup:
	@scripts/install-packages
	@scripts/install-library $(LIBRARY)
	@scripts/install-mpdecimal build

clean:
	rm -rf build
