# An example for a repository that builds Paddle and has trt_ut checked out in tools/trt_ut.
# Copy it to .github/workflows/, and replace the steps that install your Paddle builds.
name: converters

on:
  pull_request:
  schedule:
    - cron: "0 2 * * *"

permissions:
  contents: read

env:
  TRT_UT: tools/trt_ut

jobs:
  cpu:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "./${TRT_UT}[cpu]"
      - name: Scan every op on ONNX Runtime
        run: '"$TRT_UT/ci/scan" --backend=onnxruntime'
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: report-cpu
          path: trt-ut-report

  gpu:
    runs-on: [self-hosted, linux, x64]
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(github.event_name == 'schedule' && '[1, 2]' || '[1]') }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      # The scans take the backend of the Paddle that is installed: paddle-trt or pir-trt.
      - name: Install trt_ut and the Paddle build to test
        run: pip install "./${TRT_UT}[trt]"
      - name: Install trt_ut and the build of the branch to merge into
        if: github.event_name == 'pull_request'
        run: python -m venv base && base/bin/pip install "./${TRT_UT}[trt]"
      - name: Scan the changed converters, and fail on what the change broke
        if: github.event_name == 'pull_request'
        env:
          AGAINST: base/bin/python
        run: '"$TRT_UT/ci/pull-request" "origin/$GITHUB_BASE_REF"'
      - name: Scan every op with tonight's seed
        if: github.event_name == 'schedule'
        env:
          BASELINE: trt-ut-baseline
          SEED: ${{ github.run_id }}
          SHARD: ${{ matrix.shard }}/2
        run: '"$TRT_UT/ci/nightly" --shard="$SHARD"'
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: trt-ut-report

  merge:
    if: always() && github.event_name == 'schedule'
    needs: gpu
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "./$TRT_UT"
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: python -m trt_ut report shards/* --report trt-ut-report
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: report-gpu
          path: trt-ut-report
