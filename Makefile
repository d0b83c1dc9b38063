PYTHON ?= python3
BIN := .venv/bin
ROS := $(or $(ROS_DISTRO),$(if $(filter 1,$(EVITA_WITHOUT_ROS)),none,wheels))
# The tests fill the cores, so BLAS's own threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 scripts/tmp-in-memory.sh scripts/loopback-only.sh \
	$(BIN)/python -m pytest
BY_FILE := --dist loadfile --no-loadscope-reorder
# Named for the ROS in use, so that sourcing another one does not go unnoticed.
INSTALLED := .venv/installed-for-$(ROS)
BUILD_INPUTS := pyproject.toml constraints.txt setup.py CMakeLists.txt package.xml \
	scripts/program.sh.in $(wildcard msg/*.msg launch/*.py examples/*.py)
DEMO := campaigns/demo-$(shell date +%Y%m%d-%H%M%S)
CORE := $(addprefix test/,analysis core display files golden maps results scenarios simulation suites topics transcripts) \
	--ignore test/maps/test_opendrive_against_carla.py

.PHONY: install bytecode demo test-core test test-slow lint

install: $(INSTALLED)

$(INSTALLED): $(BUILD_INPUTS)
	scripts/install.sh $(PYTHON) $(ROS)
	touch $@

demo: install
	$(BIN)/evita campaign town --planner examples/idm_planner.py:IdmPlanner --scenarios 12 --out $(DEMO)
	$(BIN)/evita causes $(DEMO)
	@printf '\nTo watch each failure, open %s in a browser.\n' $(DEMO)/report.html

# Where PYTHONDONTWRITEBYTECODE is set, each process that a test starts would compile all again.
bytecode: install
	@$(BIN)/python -m compileall -q evita_ros apollo_bridge

# No process, browser or ROS.
test-core: bytecode
	$(PYTEST) -m "not slow" --numprocesses auto --maxprocesses 8 $(CORE) $(PYTEST_ARGS)

test: bytecode
	$(PYTEST) -m "not slow" --numprocesses auto --maxprocesses 8 $(BY_FILE) $(PYTEST_ARGS)

# Only two at a time, as many of these keep several processes busy, and some run in real time.
test-slow: bytecode
	$(PYTEST) -m slow --numprocesses 2 $(BY_FILE) $(PYTEST_ARGS)

lint: install
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
