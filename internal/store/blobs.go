package store

import (
	"database/sql"
	"errors"
	"io"
	"slices"

	"github.com/svmtree/svmtree/internal/problem"
)

// chunkBytes bounds every value that holds part of a model file or dataset.
const chunkBytes = 1 << 20

// putChunks adds data to a blob whose next chunk is seq, and returns the number
// of the chunk after it.
func (c *session) putChunks(blob string, seq int, data []byte) (int, error) {
	if err := c.backend.checkRoom(len(data)); err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := c.exec(`INSERT INTO chunks (blob_id, seq, data) VALUES ($1, $2, $3)`, blob, seq, chunk); err != nil {
			return 0, err
		}
		seq++
	}
	return seq, nil
}

// blobReader reads a blob a chunk at a time, so that no connection is held
// between chunks.
type blobReader struct {
	session *session
	blob    string
	left    int64 // bytes not yet fetched
	seq     int
	chunk   []byte
}

func (r *blobReader) Read(into []byte) (int, error) {
	if len(r.chunk) == 0 {
		if r.left <= 0 {
			return 0, io.EOF
		}
		err := r.session.row(`SELECT data FROM chunks WHERE blob_id = $1 AND seq = $2`, r.blob, r.seq).Scan(&r.chunk)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, problem.Corrupt.Errorf("the store is damaged: the last %d bytes of a file or dataset are missing", r.left)
		} else if err != nil {
			return 0, err
		}
		r.seq++
		r.left -= int64(len(r.chunk))
	}
	n := copy(into, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
