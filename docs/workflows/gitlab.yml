# Copy to .gitlab-ci.yml, and set the tags of your GPU runners.
stages: [build, test, merge]

build:
  stage: build
  # The runners need the same architecture, and a C library no older than this one's.
  image: rust:1-bookworm
  script:
    # Install cargo-gputest from where your gputest-runtime comes from, with --git or --path if need be.
    - cargo install --locked --root tools cargo-nextest cargo-gputest
    - tools/bin/cargo-gputest archive --workspace --locked --archive-file tools/gpu.tar.zst
  artifacts:
    paths: [tools]

test:
  stage: test
  tags: [gpu]
  variables:
    GIT_STRATEGY: empty
  parallel:
    matrix:
      - BACKEND: [vulkan, gl]
        SHARD: ["1", "2", "3", "4"]
  # A retry replaces a job's artifacts, so retry only what left no verdict.
  retry:
    max: 1
    when: runner_system_failure
  script:
    - >-
      tools/bin/cargo-gputest --archive-file tools/gpu.tar.zst --category regression
      --backend "$BACKEND" --require-hardware
      --partition "hash:$SHARD/4" --results "results/$BACKEND-$SHARD.jsonl"
  artifacts:
    when: always
    paths: [results]

merge:
  stage: merge
  image: debian:bookworm-slim
  when: always
  variables:
    GIT_STRATEGY: empty
  script:
    - tools/bin/cargo-gputest merge results/*.jsonl --results report/results.jsonl --junit report/junit.xml
  after_script:
    - tools/bin/cargo-gputest report report/results.jsonl --html report/index.html
  artifacts:
    when: always
    paths: [report]
    reports:
      # GitLab reads no JUnit file of 30 MB, about 200,000 cases. Beyond that, publish each shard's --junit.
      junit: report/junit.xml
