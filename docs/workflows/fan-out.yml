# Works on several goals at once, each on a machine and in a pull request of its own.
name: Goals

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency: goals

env:
  DISABLE_AUTOUPDATER: "1" # keeps Claude Code at the version below

jobs:
  goal:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: parser-tests
            goal: Add tests for the parser's error paths
          - name: api-docs
            goal: Document every public function
    steps:
      # Pushes made with the built-in token start no CI, so there would be no checks to wait for.
      - uses: actions/checkout@v4
        with:
          token: ${{ secrets.SHIPKIT_GITHUB_TOKEN }}
          fetch-depth: 0

      # Outside the checkout, where a rust-toolchain.toml or .cargo/config.toml would apply to shipkit's build.
      - name: Install Claude Code and shipkit
        working-directory: ${{ runner.temp }}
        env:
          SHIPKIT_GIT_URL: ${{ vars.SHIPKIT_GIT_URL }}
        run: |
          npm install --global @anthropic-ai/claude-code@2.1.358
          rustup toolchain install 1.95 --profile minimal --no-self-update
          cargo +1.95 install --locked --git "${SHIPKIT_GIT_URL:?set this repository variable}" shipkit-loop
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Work on the goal
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.SHIPKIT_GITHUB_TOKEN }}
          GOAL: ${{ matrix.goal }}
          NAME: ${{ matrix.name }}
        run: |
          shipkit run --prompt "$GOAL" --max-runs 5 --max-cost 10 --max-duration 2h \
            --git-branch-prefix "goals/$NAME/" --notes-file "NOTES-$NAME.md" --no-merge
