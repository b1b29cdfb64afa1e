#!/usr/bin/env bash
# Uses the Go package as a stranger would: from a new module that fetches the
# latest commit by git. The checkout stands in for the repository's URL.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
module=$(go -C "$here" list -m)
commit=$(git -C "$here" rev-parse HEAD)
repository=$(git -C "$here" rev-parse --path-format=absolute --git-common-dir)
export GOPRIVATE=$module GOWORK=off
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$repository.insteadOf" GIT_CONFIG_VALUE_0="https://$module"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$here/testdata/main.go" .
go mod init example.com/outside
go get "$module@$commit"
go run .
