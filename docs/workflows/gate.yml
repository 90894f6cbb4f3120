# Passes only if the project's tests pass, if need be after Claude has fixed the code.
name: Tests, fixed by Claude

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  DISABLE_AUTOUPDATER: "1" # keeps Claude Code at the version below

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Outside the checkout, where a rust-toolchain.toml or .cargo/config.toml would apply to shipkit's build.
      - name: Install Claude Code and shipkit
        working-directory: ${{ runner.temp }}
        env:
          SHIPKIT_GIT_URL: ${{ vars.SHIPKIT_GIT_URL }}
        run: |
          npm install --global @anthropic-ai/claude-code@2.1.358
          rustup toolchain install 1.95 --profile minimal --no-self-update
          cargo +1.95 install --locked --git "${SHIPKIT_GIT_URL:?set this repository variable}" shipkit-loop

      - name: Add the plugin
        run: |
          shipkit install
          shipkit doctor

      # Install what the project's tests need here.

      - name: Loop until the tests pass
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          session=$(cat /proc/sys/kernel/random/uuid)
          claude -p "/shipkit:test --max 5 --max-duration 40m" --session-id "$session" \
            --permission-mode acceptEdits --allowedTools Bash
          shipkit status --exit-code --session "$session"

      - name: Collect Claude's changes
        if: always()
        run: |
          git add --all
          git diff --cached --binary "$GITHUB_SHA" > "$RUNNER_TEMP/changes.patch"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: changes
          path: ${{ runner.temp }}/changes.patch
