# The front door. Each target installs what it lacks; CMake does the building.
.PHONY: program build run package wheel test test-slow test-stacks test-programs test-wheel test-build stacks programs bench lint sanitize sanitize-build fuzz format stub clean
.DEFAULT_GOAL := build

VENV := .venv/bin
WITH_LINTERS := PATH="$(CURDIR)/.venv/linters/bin:$$PATH"
CPP_FILES = $(shell find include src python tests benchmarks examples -name '*.[ch]pp' -o -name '*.cu' -o -name '*.c' | grep -v '^tests/compatibility/[0-9]')
CONDA = $(or $(shell command -v micromamba || command -v mamba || command -v conda),$(error some programs come from conda-forge; install micromamba))
# One more than the cores, since many tests wait.
TEST_WORKERS = $(shell echo $$(($$(nproc) < 8 ? $$(nproc) + 1 : 8)))
PYTHON_BUILDS := 3.10 3.11 3.12 3.13 3.14 3.14t 3.15
DENO := DENO_NO_UPDATE_CHECK=1 NO_COLOR=1 $(VENV)/deno
PAGE_SCRIPTS := $(addprefix src/report/html/page/,elements.js chart.js flames.js phases.js why.js run.js answer.js page.js)
PAGE_GLOBALS := document, history, getComputedStyle, matchMedia, IntersectionObserver, Dygraph

# CMD reaches the shell through the environment, so that its quotes and dollars stay as typed.
CMD = examples/parallel_sorts.sh
override MEASURED := $(value CMD)
export MEASURED
unexport CMD

program:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset release
	cmake --build build --target hiwater_program

build: program
	cmake --build build --target hiwater_main hiwater_manual

run: program
	@build/bin/hiwater run --name "$$MEASURED" -- sh -c "$$MEASURED"

package: build
	@scripts/install-packages package
	cd build && cpack

wheel:
	@scripts/install-packages wheel
	python3 packaging/build_portable.py $(ARCH)

test: test-build
	ctest --test-dir build --output-on-failure --no-tests=error
	$(VENV)/pytest -m 'not slow and not real_time' --numprocesses $(TEST_WORKERS)
	$(VENV)/pytest -m 'not slow and real_time'

# One at a time, since some of these depend on real time, and the package builds share a cache.
test-slow: test-build
	$(VENV)/pytest -m slow

stacks: .venv-stacks/installed .venv-stacks/older/installed

test-stacks: test-build stacks
	@# Without bytecode, each import of PyTorch takes seconds longer.
	PYTHONDONTWRITEBYTECODE= .venv-stacks/bin/pytest tests/stacks

programs: .venv/programs/installed .venv/mpi/installed $(PYTHON_BUILDS:%=.venv/pythons/%/installed)

test-programs: program programs
	$(VENV)/pytest tests/programs

test-wheel: wheel .venv/installed
	@scripts/install-packages test-wheel $(if $(ARCH),emulator)
	ARCH=$(ARCH) $(VENV)/pytest tests/portable

test-build: .venv/installed .venv/promtool
	@scripts/install-packages build test package
	cmake --preset test
	cmake --build build

bench: test-build .venv-stacks/installed
	@scripts/install-packages bench
	@# Only its analysis is used, which needs none of its cloud clients.
	$(VENV)/pip install --quiet --no-deps apache-otava==0.8.0
	$(VENV)/python -m benchmarks $(ONLY)

lint: .venv/installed .venv/linters/installed
	@scripts/install-packages build test lint fuzz
	@clang-format --dry-run --Werror $(CPP_FILES)
	$(DENO) fmt --quiet --check
	@# The page has its scripts as one, so that is how they are read.
	(echo 'const { $(PAGE_GLOBALS) } = globalThis;'; cat $(PAGE_SCRIPTS)) | $(DENO) lint --quiet -
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy
	$(WITH_LINTERS) $(VENV)/python scripts/lint_workflows.py
	cmake --preset lint
	$(WITH_LINTERS) run-clang-tidy -quiet -p build-lint '/(Unity|tests|benchmarks|examples)/'

sanitize-build: test-build
	@scripts/install-packages fuzz
	cmake --preset asan && cmake --build build-asan --target unit_tests hiwater_program
	cmake --preset tsan && cmake --build build-tsan --target measure_tests

sanitize: sanitize-build
	@# These simulations only repeat, for minutes, what their neighbours run.
	GTEST_FILTER='-Bisection.Pins*:Bisection.Blames*:Bisection.Spikes*' \
	  ctest --test-dir build-asan --output-on-failure --no-tests=error
	HIWATER_PROGRAM=$(CURDIR)/build-asan/bin/hiwater $(VENV)/pytest --quiet --sanitized -n2 \
	  $(addprefix tests/,cli compatibility formats history judge released report)
	ctest --test-dir build-tsan --output-on-failure --no-tests=error -L measure

fuzz:
	@scripts/install-packages build fuzz
	cmake --preset fuzz && cmake --build build-fuzz --target fuzz_reader
	ctest --test-dir build-fuzz --output-on-failure --no-tests=error --parallel 2

format: .venv/installed
	@clang-format -i $(CPP_FILES)
	$(DENO) fmt --quiet
	$(VENV)/ruff format

stub: test-build
	PYTHONPATH=build/python $(VENV)/python scripts/write_stub.py >build/_core.pyi
	mv build/_core.pyi python/hiwater

clean:
	rm -rf build build-* dist

.venv/installed: requirements-dev.txt
	@scripts/install-packages python
	python3 -m venv .venv
	$(VENV)/pip install --quiet --disable-pip-version-check -r $<
	@# The plugin is loaded into every pytest run, however old.
	$(VENV)/pip install --quiet --disable-pip-version-check --no-warn-conflicts --upgrade \
	  --target .venv/old-pytest pytest==6.2.5 pluggy==1.0.0
	@touch $@

.venv-stacks/installed: requirements-stacks.txt
	@scripts/install-packages python
	python3 -m venv .venv-stacks
	.venv-stacks/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	@touch $@

# PyTorch's allocator is followed through internal functions, so an older release is tested too. Only
# that allocator and its headers are kept.
.venv-stacks/older/installed: | .venv-stacks/installed
	@scripts/install-packages test
	.venv-stacks/bin/pip download --quiet --disable-pip-version-check --no-deps --dest $(@D) \
	  torch==2.10.0 'nvidia-cuda-runtime-cu12==12.*'
	unzip -qo $(@D)/torch-*.whl 'torch/lib/libc10*' 'torch/include/c10/*' \
	  'torch/include/torch/headeronly/*' -d $(@D)
	unzip -qo $(@D)/nvidia_*.whl -d $(@D)
	rm $(@D)/*.whl
	@touch $@

# From 22 on, clang-tidy skips the system's headers, which halves its time. clang-22 has the built-in ones.
.venv/linters/installed: | .venv/installed
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge \
	  actionlint shellcheck clang-tools=22 clang-22
	@touch $@

# Debian 12 has no OCaml 5. sshd is unpacked and not installed, since its package would start it.
.venv/programs/installed: | .venv/installed
	@scripts/install-packages programs
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge ocaml=5
	scripts/unpack-packages .venv/sshd openssh-server
	@touch $@

# This build of Open MPI loads UCX, which patches the code of mmap.
.venv/mpi/installed: | .venv/installed
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge openmpi=5 ucx
	@touch $@

# A name such as 3.14t is a free-threaded build.
.venv/pythons/%/installed: | .venv/installed
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge \
	  'python=$(*:t=)' 'python_abi=*=*_cp$(subst .,,$*)'
	@touch $@

# Unpacked and not installed, since its package would start a server. With no apt, the tests look
# for it on PATH.
.venv/promtool: | .venv/installed
ifneq ($(shell command -v apt-get),)
	scripts/unpack-packages .venv/unpacked $$(apt-cache pkgnames | grep -x promtool || echo prometheus)
	mv .venv/unpacked/usr/bin/promtool $@
	rm -r .venv/unpacked
endif
