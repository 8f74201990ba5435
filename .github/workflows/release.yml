# Pushing a tag such as v0.4.0 builds the program for each system and publishes a release.
name: Release

on:
  push:
    tags: ['v*']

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
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          # A static C runtime spares users the Visual C++ Redistributable.
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, rustflags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable build --locked --release --target "$TARGET"
      - name: Check the version, and that the program installs and removes itself
        run: |
          program="target/$TARGET/release/dsh-baton"
          test "$("$program" --version)" = "dsh-baton ${GITHUB_REF_NAME#v}"
          "$program" setup --client codex
          "$program" setup --remove
      - name: Pack
        run: |
          mkdir dist
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/dsh-baton-$TARGET.zip" "./target/$TARGET/release/dsh-baton.exe" LICENSE
          else
            tar -czf "dist/dsh-baton-$TARGET.tar.gz" LICENSE -C "target/$TARGET/release" dsh-baton
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum dsh-baton-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dsh-baton-* SHA256SUMS
