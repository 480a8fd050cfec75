#!/usr/bin/env bash
# Usage: program.sh YAWBOX [LIBRARY]
# Each command prints the same with --device cuda as without. LIBRARY replaces the CUDA back end.
set -euo pipefail
yawbox() { LD_PRELOAD=$library "$program" "$@"; }
program=$(realpath "$1")
library=${2:+$(realpath "$2")}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
yawbox demo --save . >/dev/null

if yawbox info | grep '^gpu,none' >/dev/null; then
  [ -z "$library" ] || exit 1
  if yawbox iou truth.csv truth.csv --device cuda 2>message; then exit 1; fi
  grep -E 'needs a GPU: .*(driver|device)' message  # CUDA's own reason
  exit 77
fi
awk 'NR == 1 { print $0 ",frame"; next } { print $0 "," NR % 3 }' proposals.csv >frames.csv
while read -r -a command; do
  yawbox "${command[@]}" >cpu.csv
  yawbox "${command[@]}" --device cuda >cuda.csv
  [ "$(wc -l <cpu.csv)" -gt 2 ]
  cmp cpu.csv cuda.csv
done <<'END'
iou proposals.csv truth.csv
iou frames.csv frames.csv --mode bev
iou proposals.csv proposals.csv --aligned
nms proposals.csv --threshold 0.1
nms frames.csv --threshold 0.5 --mode 3d --per-class --max-keep 9
count scan.bin truth.csv
END
