#!/bin/sh
# Usage: tier_symbols.sh NM LIBRARY...
# A tier may export its table of kernels, but no code: the linker could hand
# such a function to a processor that lacks the tier.
set -eu
nm=$1
shift
for library; do
  symbols=$("$nm" --demangle --defined-only "$library")
  echo "$symbols" | grep -q '_kernels$'
  if echo "$symbols" | grep -E ' [TW] ' | grep -v __clang_call_terminate; then
    echo "$library exports the functions above"
    exit 1
  fi
done
