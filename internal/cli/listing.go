package cli

import (
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/svmtree/svmtree/internal/report"
)

const pageSize = 1000

type page interface{ GetNextPageToken() string }

// allPages collects a listing's entries.
func allPages[P page, T any](fetch func(token string) (P, error), entries func(P) []T) ([]T, error) {
	var all []T
	for token := ""; ; {
		reply, err := fetch(token)
		if err != nil {
			return nil, err
		}
		all = append(all, entries(reply)...)
		if token = reply.GetNextPageToken(); token == "" {
			return all, nil
		}
	}
}

// printList prints entries as a table, or under --json as {name: [...]}.
func printList[M proto.Message](a *app, name string, entries []M, header []string, cells func(M) []string) error {
	if a.json {
		return a.printJSON(object{name: objectsOf(entries)})
	}
	if len(entries) == 0 {
		a.say("There are no %s.", name)
		return nil
	}
	columns := make([]report.Column, len(header))
	for i, title := range header {
		columns[i].Title = title
	}
	rows := make([][]string, len(entries))
	for i, entry := range entries {
		rows[i] = cells(entry)
	}
	return report.Table(a.stdout, columns, rows)
}

func localTime(stamp *timestamppb.Timestamp) string {
	return stamp.AsTime().Local().Format(time.DateTime)
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// count is "1 row" or "1,200 rows".
func count[N int | int32 | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}
