# Copy to .github/workflows/gpu.yml, and set the labels of your GPU runners.
name: GPU tests

on:
  push:
    branches: [main]
  # On a public repository this runs strangers' code on your runners, unless you require approval.
  pull_request:

permissions:
  contents: read

jobs:
  build:
    # The runners need the same architecture, and a C library no older than this one's.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      # Install cargo-gputest from where your gputest-runtime comes from, with --git or --path if need be.
      - run: cargo install --locked --root tools cargo-nextest cargo-gputest
      - run: tools/bin/cargo-gputest archive --workspace --locked --archive-file tools/gpu.tar.zst
      # An artifact loses its files' permissions, and a tar file does not.
      - run: tar -cf tools.tar tools
      - uses: actions/upload-artifact@v4
        with:
          name: tools
          path: tools.tar
          overwrite: true

  test:
    needs: build
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        backend: [vulkan, gl]
        shard: [1, 2, 3, 4]
    env:
      # A job that is run again keeps its earlier try, so that `merge` sees both.
      NAME: ${{ matrix.backend }}-${{ matrix.shard }}-try${{ github.run_attempt }}
    steps:
      # A self-hosted runner keeps the files of earlier jobs.
      - run: rm -rf tools results
      - uses: actions/download-artifact@v4
        with:
          name: tools
      - run: tar -xf tools.tar
      - run: >-
          tools/bin/cargo-gputest --archive-file tools/gpu.tar.zst --category regression
          --backend ${{ matrix.backend }} --require-hardware
          --partition hash:${{ matrix.shard }}/4 --results "results/$NAME.jsonl"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ env.NAME }}
          path: results

  merge:
    needs: [build, test]
    if: always() && needs.build.result == 'success'
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tools
      - run: tar -xf tools.tar
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - run: tools/bin/cargo-gputest merge results/*.jsonl --results report/results.jsonl --junit report/junit.xml
      - run: tools/bin/cargo-gputest report report/results.jsonl --html report/index.html
        if: always()
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report-try${{ github.run_attempt }}
          path: report
      # A backend on which no shard started leaves nothing to merge. `[merge] require` names it too.
      - run: exit 1
        if: needs.test.result != 'success'
