# The checks of `verify` that take hours: every test consumer on every sink, and every recipe.
name: corpus

on:
  schedule: [{cron: '17 2 * * 0'}]
  workflow_dispatch:

permissions:
  contents: read

concurrency: corpus

jobs:
  # A job may run for six hours. A correct consumer gets a budget of 10 minutes, and a case of advice
  # twice that, so the shards are small enough for a run in which every budget is used up.
  consumers:
    name: ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    container: {image: 'debian:bookworm', options: --init}
    timeout-minutes: 350
    strategy:
      fail-fast: false
      max-parallel: 12
      matrix:
        shard: [
          wrong 1/6, wrong 2/6, wrong 3/6, wrong 4/6, wrong 5/6, wrong 6/6,
          correct 1/10, correct 2/10, correct 3/10, correct 4/10, correct 5/10,
          correct 6/10, correct 7/10, correct 8/10, correct 9/10, correct 10/10,
          advice 1/4, advice 2/4, advice 3/4, advice 4/4,
        ]
    steps:
      - uses: actions/checkout@v4
      - shell: bash
        env:
          SHARD: ${{ matrix.shard }}
        run: bench/verify --part "${SHARD% *}" --shard "${SHARD#* }" | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: consumers-${{ strategy.job-index }}
          path: build/bench-verify

  recipes:
    runs-on: ubuntu-24.04
    # The verdicts in docs/consumers.md are those of Debian 12's versions of the tools.
    container: {image: 'debian:bookworm', options: --init}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        recipe: [
          debezium, holypipe, mq-bridge, pg_recvlogical, pgcopydb, pgjdbc, pgsync, psycopg2,
          pypgoutput, redis, rivet, rivet-minio, subscriber, tap-postgres, walflux,
        ]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.recipe == 'rivet-minio'
        with: {init-shell: none}
      - shell: bash
        env:
          RECIPE: ${{ matrix.recipe }}
        run: ci/recipes "$RECIPE" | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: recipe-${{ matrix.recipe }}
          path: build/recipes/out

  # This recipe starts containers that use the host's network, so it cannot run inside one.
  recipe-node:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Use the runner's Compose, and an image that needs no mmdebstrap
        run: |
          printf '#!/bin/sh\nexec docker compose "$@"\n' | sudo tee /usr/local/bin/docker-compose
          sudo chmod +x /usr/local/bin/docker-compose
          docker build --tag walfault-node - <<'EOF'
          FROM debian:bookworm-slim
          RUN apt-get update && apt-get install -y --no-install-recommends nodejs node-pg
          EOF
      - shell: bash
        run: ci/recipes node | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: recipe-node
          path: build/recipes/out
