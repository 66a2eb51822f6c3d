# The library as its hosts see it. `make test-packages` also needs PyPI, and builds everything afresh.
.PHONY: test-python test-install test-packages test-threads
PYTEST = FUNNEL_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q

# Python is not built with the sanitizer, so its runtime has to be loaded first.
# A sanitized standalone library keeps unused code, which names KISS FFT.
SANITIZED_PYTHON = ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so):libubsan.so.1:libkissfft-float.so

test-python: python commands
	$(if $(SANITIZE),$(SANITIZED_PYTHON)) PYTHONPATH=$(abspath $(BUILD))/python $(PYTEST) \
		tests/embedding/test_python.py tests/embedding/test_compile.py

test-install: commands libraries manual
	$(PYTEST) tests/embedding/test_install.py

test-packages: deb wheel
	$(PYTEST) tests/embedding/test_packages.py

test-threads:
	$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O1 -g1' SANITIZE=-fsanitize=thread test-runtime test-compiler

test: test-python $(if $(SANITIZE),,test-install)
