#!/bin/sh
# Installs Bun and the locked dependencies, and builds what is stale. It needs only Node and npm.
set -eu
cd "$(dirname "$0")/.."
if ! cmp -s bun.lock node_modules/.installed.lock; then
  TENON_INSTALLING=1 npx --yes bun@1.5.0 install --frozen-lockfile >&2 </dev/null
  cp bun.lock node_modules/.installed.lock
fi
node_modules/.bin/bun scripts/build.ts >&2 </dev/null
