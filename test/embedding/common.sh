# Shared by the scripts beside it, which source it.

source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"
here=$root/test/embedding
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quietly() { "$@" >"$work/log" 2>&1 || { cat "$work/log"; echo "failed: $*"; exit 1; }; }
passed() { echo "embedding: $1: passed"; }
