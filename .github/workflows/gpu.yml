name: Examples on an AMD GPU

# Pull requests are left out: they would run a stranger's code on the self-hosted machine.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  examples:
    # The runner needs ROCm, CMake, Rust and access to /dev/kfd.
    runs-on: [self-hosted, linux, rocm]
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        options: ["", --release, --gnu-ld, --release --gnu-ld]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/demo --require-gpu ${{ matrix.options }}
