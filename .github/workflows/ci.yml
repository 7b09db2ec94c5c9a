name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      CARGO_INCREMENTAL: 0
    steps:
      # The crates' licences are links, and tests compare compiler messages with files.
      - run: |
          git config --global core.symlinks true
          git config --global core.autocrlf false
      - uses: actions/checkout@v4
      # The minimum version, whose words the expected compile errors have.
      - run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt
          rustup default 1.95.0
      - if: matrix.os == 'ubuntu-24.04'
        run: .ci/run
      # A back end that the runner lacks is listed as skipped.
      - if: matrix.os != 'ubuntu-24.04'
        run: cargo xtask test dev outside examples packages
