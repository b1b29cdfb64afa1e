package store

import (
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/testenv"
)

// TestConformance holds both databases to the same behaviour. Each case gets
// the location of a new store.
func TestConformance(t *testing.T) {
	cases := map[string]func(*testing.T, string){
		"version numbers are never reused":          versionNumbersAreNeverReused,
		"aliases protect their versions":            aliasesProtectTheirVersions,
		"concurrent writers get distinct versions":  concurrentWritersGetDistinctVersions,
		"a checksum is imported once":               checksumIsImportedOnce,
		"the catalog pages and explains":            catalogPagesAndExplains,
		"no value grows with its content":           noValueGrowsWithItsContent,
		"datasets come back as sent":                datasetsComeBackAsSent,
		"unfinished uploads vanish":                 unfinishedUploadsVanish,
		"datasets page and expire":                  datasetsPageAndExpire,
		"jobs hold their datasets":                  jobsHoldTheirDatasets,
		"a request id makes one job":                requestIDMakesOneJob,
		"the queue is bounded":                      queueIsBounded,
		"a lost lease cannot commit":                lostLeaseCannotCommit,
		"an unclaimed ticket is replaced":           unclaimedTicketIsReplaced,
		"a flipped bit is found":                    flippedBitIsFound,
		"damage is not moved":                       damageIsNotMoved,
		"an interrupted move leaves no store":       interruptedMoveLeavesNoStore,
		"the size follows the content":              sizeFollowsTheContent,
		"old jobs are forgotten":                    oldJobsAreForgotten,
		"processes migrate together":                processesMigrateTogether,
		"a newer schema is refused":                 newerSchemaIsRefused,
		"the fixture moves in whole":                fixtureMovesInWhole,
		"rollouts move in whole":                    rolloutsMoveInWhole,
		"waiting jobs of schema 1 keep their order": waitingJobsOfSchema1KeepTheirOrder,
	}
	testenv.OnEachStore(t, func(t *testing.T, newStore func(testing.TB) string) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) { test(t, newStore(t)) })
		}
	})
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// skipBulk leaves out of -short a test that writes megabytes, which SQLite does
// slowly under the race detector.
func skipBulk(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves bulk writes out")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantProblem(t *testing.T, err error, kind problem.Kind, text string) {
	t.Helper()
	if err == nil || problem.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v of kind %d, want %q of kind %d", err, problem.KindOf(err), text, kind)
	}
}

func execute(t *testing.T, s *Store, statement string) {
	t.Helper()
	_, err := s.writer.ExecContext(t.Context(), statement)
	check(t, err)
}

func count(t *testing.T, s *Store, query string) (n int) {
	t.Helper()
	check(t, s.reader.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func wantRows(t *testing.T, s *Store, table string, want int) {
	t.Helper()
	if got := count(t, s, "SELECT count(*) FROM "+table); got != want {
		t.Fatalf("%s has %d rows, want %d", table, got, want)
	}
}
