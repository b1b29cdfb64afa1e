package store

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/svmtree/svmtree/internal/problem"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

var errPageToken = problem.Invalid.Errorf("page_token is not the next_page_token of an earlier page")

func pageSize(asked int32) (int, error) {
	if asked < 0 {
		return 0, problem.Invalid.Errorf("page_size is %d; it cannot be negative", asked)
	}
	return min(cmp.Or(int(asked), defaultPageSize), maxPageSize), nil
}

// cutPage keeps the first size entries. A token is the key of the entry that
// starts the next page.
func cutPage[T any](entries []T, size int, key func(T) string) (page []T, nextToken string) {
	if len(entries) <= size {
		return entries, ""
	}
	return entries[:size], key(entries[size])
}

// Page asks for a part of a list. The zero Page is the first, at the default size.
type Page struct {
	Size  int32
	Token string
}

// newestFirst returns a page of the rows of query, which ends in a condition.
func newestFirst[T any](ctx context.Context, s *Store, asked Page, scan func(scanner) (T, error), id func(T) string, query string) (page []T, nextToken string, err error) {
	size, err := pageSize(asked.Size)
	if err != nil {
		return nil, "", err
	}
	first := cmp.Or(asked.Token, uuid.Max.String())
	if !isID(first) {
		return nil, "", errPageToken
	}
	err = s.read(ctx, func(c *session) (err error) {
		page, err = collect(c, scan, query+` AND id <= $1 ORDER BY id DESC LIMIT $2`, first, size+1)
		return err
	})
	page, nextToken = cutPage(page, size, id)
	return page, nextToken, err
}
