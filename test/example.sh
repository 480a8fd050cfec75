#!/usr/bin/env bash
# Usage: example.sh PROGRAM EXPECTED_OUTPUT
# An example passes if it prints just what the file beside it shows. Status 77 means skipped.
set -eu
output=$("$1")
diff "$2" - <<<"$output"
