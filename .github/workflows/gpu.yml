name: Examples and tests on a GPU

# Pull requests are left out: they would run a stranger's code on the self-hosted machines.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    # A runner needs Rust, and its GPU's driver. The script installs a toolchain if there is none.
    runs-on: [self-hosted, linux, "${{ matrix.runner }}"]
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        runner: [rocm, cuda]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/gpu-suite native target/gpu-suite
      - run: target/gpu-suite/run
