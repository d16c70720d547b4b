name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # g++ 12's ThreadSanitizer fails where the kernel randomizes more than 28 bits of an address, and does not turn
      # that off by itself. So `setarch -R` does, below, with a system call that Docker's default profile forbids.
      options: --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: setarch -R .ci/run
