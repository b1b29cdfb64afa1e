package store

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"io"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

// datasetLife is how long a dataset that is not kept outlives its last use.
const datasetLife = time.Hour

const (
	datasetColumns = `id, row_count, size_bytes, created_at, expires_at`
	// jobsUsingDataset needs a row of datasets in scope.
	jobsUsingDataset = `SELECT jobs.id FROM jobs WHERE ended_at IS NULL AND datasets.id IN (train_dataset, test_dataset)`
	datasetExpired   = `expires_at <= now_ms() AND NOT EXISTS (` + jobsUsingDataset + `)`
)

func scanDataset(row scanner) (*svmtreev1.Dataset, error) {
	d := &svmtreev1.Dataset{}
	var created, expires sql.NullInt64
	err := row.Scan(&d.Id, &d.Rows, &d.SizeBytes, &created, &expires)
	d.CreateTime, d.ExpireTime = timestamp(created), timestamp(expires)
	return d, err
}

// ListDatasets returns a page of datasets, newest first.
func (s *Store) ListDatasets(ctx context.Context, req *svmtreev1.ListDatasetsRequest) (*svmtreev1.ListDatasetsResponse, error) {
	page, next, err := newestFirst(ctx, s, req, scanDataset, `SELECT `+datasetColumns+` FROM datasets WHERE visible = 1`)
	if err != nil {
		return nil, err
	}
	return &svmtreev1.ListDatasetsResponse{Datasets: page, NextPageToken: next}, nil
}

type storedDataset struct {
	size   int64
	digest string
}

func (c *session) dataset(id string) (d storedDataset, err error) {
	absent := problem.NotFound.Errorf("there is no dataset %.80q; it may have expired or been deleted, so upload it again", id)
	if !isID(id) {
		return d, absent
	}
	err = c.row(`SELECT size_bytes, digest FROM datasets WHERE id = $1 AND visible = 1`, id).Scan(&d.size, &d.digest)
	return d, orIfAbsent(err, absent)
}

// ReadDataset returns all of a dataset's rows.
func (s *Store) ReadDataset(ctx context.Context, id string) (table *table.Table, err error) {
	err = s.read(ctx, func(c *session) error {
		stored, err := c.dataset(id)
		if err != nil {
			return err
		}
		table, err = decodeBatches(&blobReader{session: c, blob: id, left: stored.size})
		return err
	})
	return table, err
}

// decodeBatches joins the batches that an Upload wrote.
func decodeBatches(blob io.Reader) (*table.Table, error) {
	whole := &table.Table{}
	for in := bufio.NewReader(blob); ; {
		batch := &svmtreev1.UploadDatasetRequest{}
		if err := (protodelim.UnmarshalOptions{MaxSize: -1}).UnmarshalFrom(in, batch); errors.Is(err, io.EOF) {
			return whole, nil
		} else if err != nil {
			return nil, err
		}
		table, err := wire.Table(nil, batch.GetPacked(), batch.GetFeatureNames())
		if err != nil {
			return nil, err
		}
		table.LabelColumn = batch.GetLabelColumn()
		if err := whole.Append(table); err != nil {
			return nil, err
		}
	}
}

// DeleteDataset removes a dataset that no unfinished job needs.
func (s *Store) DeleteDataset(ctx context.Context, id string) error {
	return s.writeAlone(ctx, func(c *session) error {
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
}

// discardDataset hides a dataset at once, unless a job needs it. CleanUp frees
// its space, so that no caller waits for that.
func (c *session) discardDataset(id string) error {
	return c.exec(`UPDATE datasets SET visible = 0, expires_at = 0 WHERE id = $1 AND NOT EXISTS (`+jobsUsingDataset+`)`, id)
}
