#!/bin/sh
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
sh "$root/scripts/setup.sh"
# npm moves to the package's folder; the agent belongs where the user is.
cd "${INIT_CWD:-.}"
exec "$root/bin/tenon" "$@"
