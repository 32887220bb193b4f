# The Action, its image, the commit hook and the workflows.

ACTION_TOOLS := $(TOOLS)/action
ACTIONLINT := $(TOOLS)/actionlint
ACT := $(TOOLS)/act
WHEELS := $(TOOLS)/wheels
MAMBA ?= micromamba
# The stand-in base images are large and slow to make, so they outlive the checkout.
IMAGE_STORE ?= $(HOME)/.cache/checker-images
BUILDAH := buildah --root $(IMAGE_STORE)/root --runroot $(IMAGE_STORE)/run
IMAGE_LOCK := $(UV) pip compile -q --python-version 3.13 --python-platform linux --no-header \
	--no-annotate --generate-hashes -c requirements-dev.txt

.PHONY: lint-workflows test-hook test-on-runner test-workflows test-image stand-in-images lock-image

lint-workflows: $(READY) $(ACTION_TOOLS)/.ready $(ACTIONLINT)/.ready
	PATH="$(ACTION_TOOLS)/bin:$(ACTIONLINT)/bin:$$PATH" \
		$(BIN)/pytest -q -m external tests/action/test_workflow_lint.py

test-hook: $(READY) $(ACTION_TOOLS)/.ready
	PATH="$(ACTION_TOOLS)/bin:$$PATH" $(BIN)/pytest -q -m external tests/action/test_pre_commit.py

# Installs the checker as the Action does, so it needs a package index.
test-on-runner: $(READY)
	$(BIN)/pytest -q -m external tests/action/test_on_runner.py

# Runs the workflows under nektos/act, with loopback only. Needs npm.
test-workflows: $(READY) $(ACT)/.ready $(WHEELS)/.ready
	ACT=$(ACT)/bin/act WHEELS=$(WHEELS) ISOLATED=required tests/isolated.sh \
		$(PYTEST) -m external tests/action/test_generated_workflows.py tests/action/test_workflows.py

# Needs root, and Debian's buildah, crun, mmdebstrap and iproute2.
test-image: export BUILDAH_ISOLATION = chroot
test-image: $(READY) stand-in-images
	$(BUILDAH) build -q --pull-never --layers --tag checker \
		--build-arg PYTHON_IMAGE=localhost/stand-in/python:3.13 \
		--build-arg NODE_IMAGE=localhost/stand-in/node:24 .
	BUILDAH="$(BUILDAH)" $(BIN)/pytest -q -m external tests/action/test_image.py

stand-in-images:
	BUILDAH_ISOLATION=chroot tests/action/stand-in-images.sh $(BUILDAH)

# Run after `make lock`: the image gets the versions that the tests ran with.
lock-image: $(READY)
	echo hatchling | $(IMAGE_LOCK) - -o image/build.txt
	echo uv | $(IMAGE_LOCK) pyproject.toml - -o image/runtime.txt
	echo uv | $(IMAGE_LOCK) -c image/runtime.txt - -o image/uv.txt

$(ACTION_TOOLS)/.ready: tests/action/tools.txt
	$(PYTHON) -m venv $(ACTION_TOOLS)
	$(ACTION_TOOLS)/bin/pip install -q --disable-pip-version-check -r $<
	touch $@

$(ACT)/.ready:
	$(MAMBA) create -qy -p $(ACT) --override-channels -c conda-forge act=0.2.87
	touch $@

# What the Action installs, for jobs that have no network.
$(WHEELS)/.ready: image/build.txt image/runtime.txt | $(READY)
	$(BIN)/python -m pip download -q --disable-pip-version-check --require-hashes \
		--no-deps --only-binary :all: --dest $(WHEELS) $(^:%=-r %)
	touch $@

# actionlint passes each `run:` script to shellcheck.
$(ACTIONLINT)/.ready:
	$(MAMBA) create -qy -p $(ACTIONLINT) --override-channels -c conda-forge \
		actionlint=1.7.12 shellcheck=0.11.0
	touch $@
