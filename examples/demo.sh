#!/bin/sh
# Trains and queries a model on a throwaway server. "make demo" builds the
# binaries and runs this; BIN names their directory if it is not bin/.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
PATH=${BIN:-$root/bin}:$PATH
train=$root/examples/data/vehicle.train.csv.gz
test=$root/examples/data/vehicle.test.csv.gz

# The user's own settings must not point the demo at a real store or server.
for name in $(env | sed -n 's/^\(SVMTREE_[A-Z0-9_]*\)=.*/\1/p'); do unset "$name"; done

work=$(mktemp -d)
server=
finish() {
	if [ -n "$server" ] && kill "$server" 2>/dev/null; then wait "$server" 2>/dev/null || true; fi
	rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' HUP INT PIPE TERM

step() { printf '\n== %s\n' "$1"; }

# logged FIELD prints an address from the line that the server logs when ready.
logged() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p" "$work/server.log"; }

# accuracy ROUTING prints the accuracy line of an evaluation.
accuracy() { svmtree evaluate vehicle "$test" --routing "$1" | grep -i '^accuracy'; }

step "Start a server on free ports"
: >"$work/server.log"
svmtree-server --grpc-addr 127.0.0.1:0 --http-addr 127.0.0.1:0 \
	--store "$work/svmtree.db" --log-format json 2>>"$work/server.log" &
server=$!
until [ -n "$(logged http_addr)" ]; do
	kill -0 "$server" 2>/dev/null || { cat "$work/server.log" >&2; exit 1; }
	sleep 0.1
done
SVMTREE_SERVER=$(logged grpc_addr)
export SVMTREE_SERVER
echo "gRPC on $SVMTREE_SERVER, metrics on $(logged http_addr)"

step "Train on Vehicle, choosing the recipe by cross-validation"
svmtree train vehicle "$train"

step "The tree"
svmtree models show vehicle

step "Classify the test rows (the first five)"
svmtree classify vehicle "$test" --keep class --trace >"$work/answers.csv"
sed 6q "$work/answers.csv" | cut -d, -f1,2,4

step "Accuracy with and without the margin band"
with=$(accuracy membership)
without=$(accuracy hard)
printf 'with the band (--routing membership)  %s\n' "$with"
printf 'without it (--routing hard)           %s\n' "$without"

step "A row that branched: inside the band, where -1 < f < 1, it goes both ways"
# Sorting by membership finds the closest contest.
sed 1d "$work/answers.csv" | LC_ALL=C sort -t, -k2,2n | sed 1q | {
	IFS=, read -r label membership trace class
	echo "labelled $label with membership $membership; its true class is $class"
	echo "$trace" | tr '|' '\n' | sed 's/^ */  /; s/ $//'
}

step "Node metrics after those rows"
(cd "$root" && GOTMPDIR=$work go run ./examples/metrics "http://$(logged http_addr)/metrics") >"$work/metrics"
grep -E '^svmtree_node_(info|visits_total|duration_seconds_(sum|count))' "$work/metrics"
