# Pushing a tag such as v0.5.0 builds an archive and a wheel for each system, and attaches them to a release.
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
          # These two are linked statically, so one wheel serves systems with either C library.
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, tags: manylinux_2_17 musllinux_1_1 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, tags: manylinux_2_17 musllinux_1_1 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          # A static C runtime spares users the Visual C++ Redistributable.
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, rustflags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.rustflags }}
      RUSTUP_TOOLCHAIN: stable
      WHEEL_TAGS: ${{ matrix.tags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: '3.12'
      - name: Build the program and its wheel
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo build --locked --release --target "$TARGET"
          pip install 'maturin>=1.17,<2'
          # shellcheck disable=SC2086
          maturin build --release --target "$TARGET" --out dist ${WHEEL_TAGS:+--compatibility $WHEEL_TAGS}
      - name: Check the version, and that the program installs and removes itself
        run: |
          pip install --no-index --find-links dist dsh-baton
          test "$(dsh-baton --version)" = "dsh-baton ${GITHUB_REF_NAME#v}"
          dsh-baton setup --client codex
          dsh-baton setup --remove
      - name: Pack
        run: |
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
          sha256sum dsh-baton-* dsh_baton-*.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dsh-baton-* dsh_baton-*.whl SHA256SUMS
