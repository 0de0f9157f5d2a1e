name: fanaudit
description: Checks a folder of Markdown, annotates each fault, and writes a job summary
branding:
  icon: check-square
  color: blue

inputs:
  path:
    description: The folder of notes
    default: .
  arm:
    description: An arm file from `fanaudit report --export-arm`. Without one, no model is asked
  baseline:
    description: A baseline of known findings, which fail nothing
  since:
    description: Reports only what changed since this git revision, which must have been fetched
  max-usd:
    description: The most that the audit may spend
  args:
    description: More arguments for `fanaudit audit`, one to a line

outputs:
  run:
    description: The run folder, which holds report.html and audit.sarif
    value: ${{ steps.audit.outputs.run }}

runs:
  using: composite
  steps:
    # A branch or a tag can move, so the program is known by its source.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* ./*.toml build.rs corpora answer-keys/notebook.toml lenses src -type f |
          LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/fanaudit-program
        key: fanaudit-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    # Not from the checkout, whose own Cargo settings would apply.
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/fanaudit-program"

    # Saved before the audit, which may fail the job.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/fanaudit-program
        key: ${{ steps.program.outputs.cache-primary-key }}

    - id: audit
      shell: bash
      env:
        FANAUDIT: ${{ runner.temp }}/fanaudit-program/bin/fanaudit
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARM: ${{ inputs.arm }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_MAX_USD: ${{ inputs.max-usd }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/github-action"
