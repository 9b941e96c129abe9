name: test

on:
  push: {branches: [main]}
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The linters' versions are Debian 12's. The tests that need Docker run in the next job.
    container: {image: 'debian:bookworm', options: --init}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: ci/test

  fuzz-and-soak:
    runs-on: ubuntu-24.04
    container: {image: 'debian:bookworm', options: --init}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: ci/fuzz 30
      - run: ci/soak 60

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: docker pull postgres:17 && docker pull debian:bookworm-slim
      - run: ci/bare
        env: {BASE: 'debian:bookworm-slim', POSTGRES_IMAGE: 'postgres:17'}

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        postgres: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          postgres: ${{ matrix.postgres }}
          run: walfault run -j 8 --pg ${{ matrix.postgres }} --junit report.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.postgres }}
          path: report.*

  action-fails-a-wrong-consumer:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y python3-psycopg2
      - uses: ./
        id: wrong
        continue-on-error: true
        with:
          run: walfault verify --fail-fast -- /usr/bin/python3 examples/python/ack_first.py
      - run: test "$CODE" = 1
        env:
          CODE: ${{ steps.wrong.outputs.exit-code }}
