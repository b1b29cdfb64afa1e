#!/bin/sh
# Gives the dashboards something to show. Run it beside the satimage files, with
# the client's SVMTREE_* variables set.
#
#   example.sh train      trains the example model, unless it exists
#   example.sh traffic    classifies random test rows, in batches of several sizes
set -eu

: "${MODEL:=satimage}"
: "${ROUNDS:=1800}" # of traffic, after which it stops
: "${PAUSE:=1}"     # seconds between rounds
: "${SHIFT:=0}"     # added to every feature, to imitate drift

wait_for_server() {
	for _ in $(seq 60); do
		svmtree models list >/dev/null 2>&1 && return
		sleep 1
	done
	svmtree models list
}

# sample COUNT SEED prints the header and COUNT random test rows.
sample() {
	gzip -dc satimage.test.csv.gz | awk -F, -v OFS=, -v count="$1" -v seed="$2" -v shift="$SHIFT" '
		NR == 1 { print; next }
		{ rows[n++] = $0 }
		END {
			srand(seed)
			while (count-- > 0) {
				$0 = rows[int(rand() * n)]
				for (i = 1; i < NF; i++) $i += shift
				print
			}
		}'
}

case "${1:-}" in
train)
	wait_for_server
	svmtree models show "$MODEL" 2>/dev/null || svmtree train "$MODEL" satimage.train.csv.gz --cost 16 --gamma 1
	;;
traffic)
	for round in $(seq "$ROUNDS"); do
		for rows in 1 16 500; do
			sample "$rows" "$round$rows" | svmtree classify "$MODEL" - >/dev/null || echo "round $round failed" >&2
		done
		sleep "$PAUSE"
	done
	;;
*)
	echo "usage: example.sh train|traffic" >&2
	exit 2
	;;
esac
