#!/bin/sh
# Builds all that the package ships. npm runs this to pack it, and to install it from a Git URL.
#
# For a global install from Git, npm unpacks our dependencies while a second npm, preparing the clone, replaces the same
# folder, and the two collide. It unpacks a package that has bundleDependencies first and alone, so we list a tiny one.
set -eu
# Bun runs it too, in the middle of the install that setup.sh starts.
case ${npm_config_user_agent:-} in bun/*) exit 0 ;; esac
[ -z "${TENON_INSTALLING:-}" ] || exit 0
cd "$(dirname "$0")/.."
# The flags of the outer install, such as --global, must not reach the npx that fetches Bun.
unset npm_config_global npm_config_prefix npm_config_dry_run npm_config_json
sh scripts/setup.sh
node_modules/.bin/bun scripts/library.ts >&2
