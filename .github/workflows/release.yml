# Builds the static executable for a tag such as v0.2.0, tries it on an older Debian, and attaches it to a release.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          rustup override set "$version"
          scripts/build-static

      - name: Hold the tag against the version
        run: |
          if [[ $(target/static/grader --version) != "grader ${GITHUB_REF_NAME#v}" ]]; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml." >&2
            exit 1
          fi

      - name: Try it on Debian 11
        run: docker run --rm --volume "$PWD/target/static:/static:ro" debian:11 /static/grader export gold-miner --for students --out /tmp/kit

      - name: Publish
        working-directory: target/static
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -czf grader-x86_64-linux.tar.gz grader
          sha256sum grader-x86_64-linux.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes grader-x86_64-linux.tar.gz SHA256SUMS
