package store

import (
	"context"
	"database/sql"
	"io"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
)

// datasetLife is how long a dataset that is not kept outlives its last use.
const datasetLife = time.Hour

const (
	datasetColumns = `id, row_count, size_bytes, created_at, expires_at`
	// jobsUsingDataset needs a row of datasets in scope.
	jobsUsingDataset = `SELECT jobs.id FROM jobs WHERE ended_at IS NULL AND datasets.id IN (train_dataset, test_dataset)`
	datasetExpired   = `expires_at <= now_ms() AND NOT EXISTS (` + jobsUsingDataset + `)`
)

// Dataset describes stored rows.
type Dataset struct {
	ID         string
	Rows, Size int64
	Created    time.Time
	Expires    time.Time // zero if it is kept
}

func scanDataset(row scanner) (d Dataset, err error) {
	var created, expires sql.NullInt64
	err = row.Scan(&d.ID, &d.Rows, &d.Size, &created, &expires)
	d.Created, d.Expires = asTime(created), asTime(expires)
	return d, err
}

// ListDatasets returns a page of datasets, newest first.
func (s *Store) ListDatasets(ctx context.Context, page Page) (datasets []Dataset, nextToken string, err error) {
	return newestFirst(ctx, s, page, scanDataset, func(d Dataset) string { return d.ID }, `SELECT `+datasetColumns+` FROM datasets WHERE visible = 1`)
}

type storedDataset struct {
	size     int64
	digest   string // of the rows
	checksum string // of their bytes
}

func (c *session) dataset(id string) (d storedDataset, err error) {
	absent := problem.NotFound.Errorf("there is no dataset %.80q; it may have expired or been deleted, so upload it again", id)
	if !isID(id) {
		return d, absent
	}
	err = c.row(`SELECT size_bytes, digest, checksum FROM datasets WHERE id = $1 AND visible = 1`, id).Scan(&d.size, &d.digest, &d.checksum)
	return d, orIfAbsent(err, absent)
}

// DatasetSize returns the bytes that a dataset takes in the store.
func (s *Store) DatasetSize(ctx context.Context, id string) (size int64, err error) {
	err = s.read(ctx, func(c *session) error {
		stored, err := c.dataset(id)
		size = stored.size
		return err
	})
	return size, err
}

// ReadDataset returns all of a dataset's rows.
func (s *Store) ReadDataset(ctx context.Context, id string) (rows *table.Table, err error) {
	err = s.read(ctx, func(c *session) error {
		return c.readChecked(id, func(in io.Reader, size int64) (err error) {
			rows, err = wire.ReadBatches(in, size)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// DeleteDataset erases a dataset that no unfinished job needs.
func (s *Store) DeleteDataset(ctx context.Context, id string) error {
	err := s.writeAlone(ctx, func(c *session) error {
		if _, err := c.dataset(id); err != nil {
			return err
		}
		var job sql.NullString
		if err := c.row(`SELECT (`+jobsUsingDataset+` LIMIT 1) FROM datasets WHERE id = $1`, id).Scan(&job); err != nil {
			return err
		}
		if job.Valid {
			return problem.Conflict.Errorf("job %s still needs dataset %s; wait for the job or cancel it", job.String, id)
		}
		return c.discardDataset(id)
	})
	if err == nil && s.purgeDataset(ctx, id) == nil {
		_ = s.checkpoint(ctx) // the deletion stands, and CleanUp finishes what fails here
	}
	return err
}

// discardDataset hides a dataset at once, unless a job needs it. CleanUp frees
// its space, so that no caller waits for that.
func (c *session) discardDataset(id string) error {
	return c.exec(`UPDATE datasets SET visible = 0, expires_at = 0 WHERE id = $1 AND NOT EXISTS (`+jobsUsingDataset+`)`, id)
}
