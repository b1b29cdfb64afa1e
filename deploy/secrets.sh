#!/bin/sh
# Writes the secrets that the compose files need into a directory. Those that
# exist are kept.
set -eu

# Compose mounts each file with its host owner and mode, and the containers run
# as other users. So the files are readable and the directory keeps them private.
mkdir -p "$1"
chmod 700 "$1"
cd "$1"
umask 022

for name in token classify-token grafana-password postgres-password; do
	[ -s "$name" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$name"
done
echo "*:*:svmtree:svmtree:$(cat postgres-password)" >pgpass
