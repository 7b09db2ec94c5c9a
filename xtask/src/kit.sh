#!/bin/sh
# Runs the suites and then the benchmark on this machine's GPU, and fails if no GPU was used.
#
#   ./run [cuda|opencl] [benchmark arguments]
#
# CUDA needs the driver and NVRTC. If NVRTC is not found: pip install nvidia-cuda-nvrtc-cu12, and set
# GPU_NVRTC to its libnvrtc.so.12. Results go to $OUT, or else to ./results.
set -eu
kit=$(cd "$(dirname "$0")" && pwd)
backend=cuda
case "${1:-}" in cuda | opencl) backend=$1 && shift ;; esac
out=${OUT:-results}
mkdir -p "$out"

export GPU_TESTS_REQUIRE="$backend" GPU_TESTS_RECORD="$out/record.tsv" GPU_TESTS_NEED_GPU=1
: >"$GPU_TESTS_RECORD"

unpacked=$(mktemp -d)
trap 'rm -r "$unpacked"' EXIT

failed=
step() {
    name=$1 && shift
    gzip -dc "$kit/$name.gz" >"$unpacked/$name" && chmod +x "$unpacked/$name"
    "$unpacked/$name" "$@" >"$out/$name.txt" 2>&1 || failed="$failed $name"
    tail -n 100 "$out/$name.txt"
}
step conformance --quiet "::$backend"
step runtime --quiet "::$backend"
step offload --quiet "::$backend"
step crates --quiet "::$backend"
step algorithms --quiet --include-ignored "::$backend"
step gpu-bench --need-gpu "$backend" "$@"

sort "$GPU_TESTS_RECORD" | uniq -c
cut -f 1,2 "$GPU_TESTS_RECORD" | grep -q "^$backend.ran" || failed="$failed (no test ran on a GPU)"
[ -z "$failed" ] || { echo "FAILED:$failed" && exit 1; }
echo "All passed on the GPU."
