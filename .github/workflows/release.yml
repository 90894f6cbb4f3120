# Publishes a release for each version tag: one plain binary for each system, their checksums, and the npm packages.
# `shipkit update` looks for these names (src/install/release.rs).
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - runner: ubuntu-24.04
            target: x86_64-unknown-linux-musl
            asset: shipkit-x86_64-linux
          - runner: ubuntu-24.04-arm
            target: aarch64-unknown-linux-musl
            asset: shipkit-aarch64-linux
          - runner: macos-15-intel
            target: x86_64-apple-darwin
            asset: shipkit-x86_64-macos
          - runner: macos-15
            target: aarch64-apple-darwin
            asset: shipkit-aarch64-macos
          - runner: windows-2025
            target: x86_64-pc-windows-msvc
            asset: shipkit-x86_64-windows.exe
            suffix: .exe
            flags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      ASSET: ${{ matrix.asset }}
      SUFFIX: ${{ matrix.suffix }}
      RUSTFLAGS: ${{ matrix.flags }}
      # Where this binary will look for its updates.
      SHIPKIT_RELEASE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - name: Keep the line ends of the embedded plugin files
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable build --release --locked --target "$TARGET"
          cp "target/$TARGET/release/shipkit$SUFFIX" "$ASSET"
      # A binary older than its tag would find itself out of date for ever.
      - name: Check that the version is the tag's
        run: test "$("./$ASSET" --version)" = "shipkit ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.asset }}
          path: ${{ matrix.asset }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Pack for npm
        run: npm/pack . packages
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum shipkit-* > checksums.txt
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes shipkit-* checksums.txt packages/*.tgz
      # The package that depends on the others goes last, so that nobody gets it without its binary.
      - name: Publish to npm, if the repository has a token
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          if [ -z "$NPM_TOKEN" ]; then
            echo "::notice::There is no NPM_TOKEN secret, so nothing was published to npm."
            exit
          fi
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in packages/shipkit-loop-[a-z]*.tgz packages/shipkit-loop-[0-9]*.tgz; do
            npm publish "./$package"
          done
