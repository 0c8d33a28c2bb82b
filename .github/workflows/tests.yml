# The tests that need no server, browser or Java, on the systems that laptops have. See docs/ci.md.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  laptop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6

      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version

      - run: python -m pip install -c requirements-dev.lock -e . hypothesis pytest

      - run: >-
          python -m pytest tests/test_every_command.py tests/test_rewrite.py tests/test_plans.py
          tests/test_csv.py tests/test_inspect.py tests/test_released.py
