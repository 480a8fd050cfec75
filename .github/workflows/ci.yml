name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  stage:
    name: ${{ matrix.stage }}
    runs-on: ubuntu-latest
    # Debian 12 fixes the versions of the compilers and of clang-format.
    container:
      image: debian:12
      # Docker's default profile forbids the setarch below.
      options: --security-opt seccomp=unconfined
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        stage: [release, old-cuda, no-avx, sanitizers, threads, arm, installed, routes, colcon, python, lint]
    steps:
      # Without git the checkout is a bare archive, and the lint cannot list the sources.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: matrix.stage == 'old-cuda'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Clang 14's sanitizers fail at random under the wide address randomisation of recent kernels.
      - run: setarch x86_64 --addr-no-randomize .ci/run ${{ matrix.stage }}
