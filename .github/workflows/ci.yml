name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian 12, whose packages `.ci/install` names.
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          path: farfield
      # The sample levels are not in this repository. See CONTRIBUTING.md.
      - uses: actions/checkout@v4
        if: vars.SAMPLES_REPOSITORY != ''
        with:
          repository: ${{ vars.SAMPLES_REPOSITORY }}
          path: samples
      - uses: mamba-org/setup-micromamba@v2
      - name: Run every check
        working-directory: farfield
        run: |
          if [ -d ../samples ]; then
            FARFIELD_DATA=../samples/data .ci/run
          else
            .ci/run --no-samples
          fi
