package store

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize"

	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	"github.com/svmtree/svmtree/internal/wire"
)

const (
	// flushBytes lets the usual dataset be stored with one flush to disk.
	flushBytes   = 4 * chunkBytes
	abortTimeout = 2 * time.Second
)

// UploadOptions says how a dataset is stored.
type UploadOptions struct {
	Keep     bool  // until it is deleted, instead of letting it expire
	MaxBytes int64 // zero: no bound
}

// Upload is a dataset being written, which none can see before Commit. It is
// for one goroutine.
type Upload struct {
	store   *Store
	options UploadOptions
	id      string

	pending    bytes.Buffer
	chunks     int // stored so far
	rows, size int64
	firstRow   *table.Table
	digest     rowDigest
	checksum   *xxhash.Digest
	committed  bool
}

// NewUpload starts a dataset. The caller defers Abort.
func (s *Store) NewUpload(options UploadOptions) *Upload {
	return &Upload{store: s, options: options, id: newID(), checksum: xxhash.New()}
}

// Add appends rows. The first table gives the name of the label column.
func (u *Upload) Add(ctx context.Context, t *table.Table) error {
	if t.Rows == 0 {
		return nil
	}
	if err := u.checkShape(t); err != nil {
		return err
	}
	if u.pending.Len() >= flushBytes {
		if err := u.flush(ctx); err != nil {
			return err
		}
	}
	n, err := wire.WriteBatch(io.MultiWriter(&u.pending, u.checksum), t)
	if err != nil {
		return err
	}
	u.size += int64(n)
	u.rows += int64(t.Rows)
	if limit := u.options.MaxBytes; limit > 0 && u.size > limit {
		return problem.Limit.Errorf("by row %d the dataset is larger than the limit of %s (--max-dataset-size)", u.rows, humanize.IBytes(uint64(limit)))
	}
	u.digest.add(t)
	return nil
}

// checkShape refuses rows that could not be joined to the earlier ones when the
// dataset is read. One row of each stands for all.
func (u *Upload) checkShape(t *table.Table) error {
	first := []int32{0}
	if u.firstRow == nil {
		u.firstRow = t.Select(first)
		return nil
	}
	return problem.AfterRows(u.rows-1, u.firstRow.Select(first).Append(t.Select(first)))
}

func (u *Upload) flush(ctx context.Context) error {
	var next int
	err := u.store.write(ctx, func(c *session) (err error) {
		next, err = u.putPending(c)
		return err
	})
	if err == nil {
		u.chunks = next
		u.pending.Reset()
	}
	return err
}

func (u *Upload) putPending(c *session) (nextChunk int, err error) {
	if err := u.renew(c); err != nil {
		return 0, err
	}
	return c.putChunks(u.id, u.chunks, u.pending.Bytes())
}

// renew shows CleanUp that the upload is not abandoned.
func (u *Upload) renew(c *session) error {
	life := datasetLife.Milliseconds()
	if u.chunks == 0 {
		return c.exec(`INSERT INTO datasets (id, created_at, expires_at) VALUES ($1, now_ms(), now_ms() + $2)`, u.id, life)
	}
	_, err := scanText(c.row(`UPDATE datasets SET expires_at = now_ms() + $2 WHERE id = $1 AND expires_at > now_ms() RETURNING id`, u.id, life))
	return orIfAbsent(err, problem.Conflict.Errorf("the upload made no progress for %v and was removed; start it again", datasetLife))
}

// Commit makes the dataset durable and visible.
func (u *Upload) Commit(ctx context.Context) (d Dataset, err error) {
	err = u.store.write(ctx, func(c *session) (err error) {
		d, err = u.finish(c)
		return err
	})
	u.committed = err == nil
	return d, err
}

func (u *Upload) finish(c *session) (Dataset, error) {
	if u.rows == 0 {
		return Dataset{}, problem.Invalid.Errorf("the dataset has no rows")
	}
	if _, err := u.putPending(c); err != nil {
		return Dataset{}, err
	}
	life := sql.NullInt64{Int64: datasetLife.Milliseconds(), Valid: !u.options.Keep}
	return scanDataset(c.row(`UPDATE datasets
		SET visible = 1, row_count = $2, size_bytes = $3, digest = $4, checksum = $6, created_at = now_ms(), expires_at = now_ms() + $5
		WHERE id = $1 RETURNING `+datasetColumns, u.id, u.rows, u.size, u.digest.String(), life, formatHash(u.checksum)))
}

// Abort drops what was written, unless Commit succeeded.
func (u *Upload) Abort() {
	if u.committed || u.chunks == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
	defer cancel()
	// If this fails, the upload expires.
	_ = u.store.writeAlone(ctx, func(c *session) error { return c.discardDataset(u.id) })
}
