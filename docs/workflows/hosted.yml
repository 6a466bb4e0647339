# Copy to .github/workflows/. It needs no GPU.
name: GPU tests on lavapipe

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install --yes libvulkan1 mesa-vulkan-drivers
      - run: rustup update stable
      # Install cargo-gputest from where your gputest-runtime comes from, with --git or --path if need be.
      - run: cargo install --locked cargo-nextest cargo-gputest
      - run: cargo gputest --workspace --locked -b vulkan-sw0,host --strict --sanitize --results results.jsonl
      - run: cargo gputest report results.jsonl --html report.html
        if: always() && hashFiles('results.jsonl') != ''
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
          overwrite: true
