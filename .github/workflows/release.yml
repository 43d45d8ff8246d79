# Tests and packages Felucca on each system. For a tag such as v0.1.0, it also drafts a release that holds the packages.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older the C library that a binary is built with, the more systems it runs on.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-2022, target: x86_64-pc-windows-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    env:
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      FELUCCA_BINARY: target/${{ matrix.target }}/release/felucca${{ contains(matrix.target, 'windows') && '.exe' || '' }}
      RUSTUP_TOOLCHAIN: 1.95.0
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      # Cassandra's TLS brings aws-lc, which would otherwise need NASM on Windows.
      AWS_LC_SYS_PREBUILT_NASM: 1
      PYTHONUTF8: 1
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$CARGO_BUILD_TARGET"

      - name: Test
        run: cargo test --locked --features cassandra-tls --no-fail-fast
      - name: Build
        run: cargo build --locked --release --features cassandra-tls
      - name: Check the version against the tag
        if: github.ref_type == 'tag'
        run: test "$("$FELUCCA_BINARY" --version)" = "felucca ${GITHUB_REF_NAME#v}"

      - name: Make and install the Debian package
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq dpkg-dev librsvg2-bin
          sudo apt-get install -y -qq "$(packaging/debian/build "$FELUCCA_BINARY" dist)"
          echo INSTALLED=/usr/bin/felucca >> "$GITHUB_ENV"
      - name: Make and unpack the Windows zip
        if: runner.os == 'Windows'
        run: |
          python packaging/archive.py "$CARGO_BUILD_TARGET" "$FELUCCA_BINARY" dist
          python -m zipfile -e dist/*.zip unpacked
          echo INSTALLED=unpacked/Felucca/bin/felucca.exe >> "$GITHUB_ENV"
      - name: Make and unpack the Mac bundle
        if: runner.os == 'macOS'
        run: |
          python packaging/archive.py "$CARGO_BUILD_TARGET" "$FELUCCA_BINARY" dist
          ditto -x -k dist/*.zip unpacked
          codesign --verify --strict unpacked/Felucca.app
          echo INSTALLED=unpacked/Felucca.app/Contents/MacOS/felucca >> "$GITHUB_ENV"
      - name: Make and install the wheel
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          python -m pip install dist/*.whl
      - name: Ask both packages a question
        run: |
          question=(query 'SEGMENT * UNIQUE STEP 1 week' sample_data/access.log --exclude bots)
          "$INSTALLED" "${question[@]}" | grep -x 2026-03-16,322
          python -m felucca "${question[@]}" | grep -x 2026-03-16,322

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cd dist
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- * ../SHA256SUMS
