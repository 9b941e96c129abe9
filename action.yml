name: walfault
description: Install walfault, and test a logical replication consumer or run fault scenarios.
branding: {icon: zap, color: orange}

inputs:
  run:
    description: >-
      Shell commands to run once walfault is on the PATH, such as "walfault verify -- ./consumer".
      Without them, the action only installs.
    default: ''
  postgres:
    description: >-
      A major version to install from the PostgreSQL project's packages, "system" for the
      distribution's, or "none" if the servers are containers or are given.
    default: system
  working-directory:
    description: Where the commands run.
    default: .

outputs:
  exit-code:
    description: 0 passed, 1 a check failed, 2 bad usage or input, 3 no verdict.
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install walfault
      shell: bash
      env:
        POSTGRES: ${{ inputs.postgres }}
      run: |
        "$GITHUB_ACTION_PATH/ci/install" "$RUNNER_TEMP/walfault" "$POSTGRES"
        echo "$RUNNER_TEMP/walfault/bin" >>"$GITHUB_PATH"
    - name: Run walfault
      id: run
      if: inputs.run != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMANDS: ${{ inputs.run }}
      run: |
        status=0
        bash -eo pipefail -c "$COMMANDS" || status=$?
        echo "exit-code=$status" >>"$GITHUB_OUTPUT"
        exit "$status"
