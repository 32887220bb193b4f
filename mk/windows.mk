# The checker on Windows CPython, under Wine. Needs x86-64 and micromamba, and root if Debian's
# Wine is not installed yet. On Windows itself, run `pytest tests/windows`.

WINDOWS := $(TOOLS)/windows
WINE := ISOLATED=required tests/isolated.sh $(BIN)/python tests/windows/wine/run.py $(WINDOWS)
WINDOWS_TESTS ?= tests/windows

.PHONY: test-windows

# Wine cannot delete the symbolic links that an earlier run left in its temporary folder.
test-windows: $(READY) $(WINDOWS)/.ready
	rm -rf $(WINDOWS)/wheels $(WINDOWS)/prefix/drive_c/users/*/Temp/*
	$(BIN)/hatchling build -t wheel -d $(WINDOWS)/wheels
	cd tests/windows/wine/stand_ins && $(BIN)/hatchling build -t wheel -d $(WINDOWS)/wheels
	$(WINE) -m pip install -q --no-index --no-deps --force-reinstall $(WINDOWS)/wheels/*.whl
	$(WINE) -m pytest -q -p no:cacheprovider $(WINDOWS_TESTS)

# pydantic needs bcryptprimitives.dll, which Wine 8 lacks. Its one function has an older name.
$(WINDOWS)/.ready: requirements-dev.txt tests/windows/wine/bcryptprimitives.def | $(READY)
	command -v wine && command -v x86_64-w64-mingw32-ld || { apt-get update -qq && \
		apt-get install -qy --no-install-recommends wine wine64 binutils-mingw-w64-x86-64; }
	rm -rf $(WINDOWS)
	$(MAMBA) create -qy --platform win-64 -p $(WINDOWS)/python --override-channels -c conda-forge \
		python=3.11.16 nodejs=22.22.2
	$(UV) pip install -q --python $(BIN)/python --python-platform windows --python-version 3.11 \
		--only-binary :all: --target $(WINDOWS)/python/Lib/site-packages \
		-c requirements-dev.txt -r pyproject.toml pip pytest pytest-timeout
	x86_64-w64-mingw32-ld --shared --entry 0 -o $(WINDOWS)/python/bcryptprimitives.dll \
		tests/windows/wine/bcryptprimitives.def
	rm -rf $(WINDOWS)/python/lib
	$(WINE) -c pass
	touch $@
