package store

import (
	"context"
	"io"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/svmtree/svmtree/internal/problem"
)

func formatHash(hash *xxhash.Digest) string { return strconv.FormatUint(hash.Sum64(), 16) }

// readChecked passes a dataset's bytes to decode, which may be nil, and fails if
// they are not those that were stored.
func (c *session) readChecked(id string, decode func(in io.Reader, size int64) error) error {
	stored, err := c.dataset(id)
	if err != nil {
		return err
	}
	hash := xxhash.New()
	in := io.TeeReader(&blobReader{session: c, blob: id, left: stored.size}, hash)
	if decode != nil {
		err = decode(in, stored.size)
	}
	// Damage can stop decode early, with an error that blames the rows.
	if _, err := io.Copy(io.Discard, in); err != nil {
		return err
	}
	if formatHash(hash) != stored.checksum {
		return problem.Corrupt.Errorf("dataset %s is damaged: it does not match its checksum; delete it and upload it again", id)
	}
	return err
}

// addChecksums gives one to each dataset of schema 1. A dataset that has lost a
// chunk gets none, and goes on failing when it is read.
func (s *Store) addChecksums(ctx context.Context) error {
	checksums := map[string]string{}
	err := s.read(ctx, func(c *session) error {
		datasets, err := collect(c, scanDataset, `SELECT `+datasetColumns+` FROM datasets WHERE visible = 1 AND checksum = ''`)
		for _, d := range datasets {
			hash := xxhash.New()
			if _, err := io.Copy(hash, &blobReader{session: c, blob: d.ID, left: d.Size}); err == nil {
				checksums[d.ID] = formatHash(hash)
			} else if problem.KindOf(s.classify(err)) != problem.Corrupt {
				return err
			}
		}
		return err
	})
	if err != nil || len(checksums) == 0 {
		return err
	}
	return s.writeAlone(ctx, func(c *session) error {
		for id, checksum := range checksums {
			if err := c.exec(`UPDATE datasets SET checksum = $2 WHERE id = $1`, id, checksum); err != nil {
				return err
			}
		}
		return nil
	})
}
