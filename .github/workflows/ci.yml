name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # The oldest Rust that Cargo.toml allows. A newer Clippy would bring new warnings.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  check:
    name: Every check
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          node: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      # Not in .ci/run, because their dependencies have other features and are all compiled again.
      - name: Clippy, fuzz targets
        run: cargo clippy --manifest-path fuzz/Cargo.toml --locked -- -D warnings

  # The S3 tests do not depend on the platform, so they run only above.
  test:
    name: Node ${{ matrix.node }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          node: ${{ matrix.node }}
      - run: npm test
      - run: node examples/demo.mjs
