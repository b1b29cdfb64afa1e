package registry

import (
	"context"
	"fmt"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/svmtree/svmtree/internal/model"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/routing"
	"github.com/svmtree/svmtree/internal/store"
)

const (
	// loadsAtOnce bounds the files being decoded. Large ones take turns.
	loadsAtOnce = 4
	// decodingCost is the memory that a byte of a file takes while it is decoded.
	decodingCost = 8
)

// demand says why a version is loaded. The zero value is ahead of use.
type demand struct{ byCall, byNumber bool }

// load returns v once it is loaded.
func (r *Registry) load(ctx context.Context, v store.Version, why demand) (*Loaded, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-r.startLoad(v, why):
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*Loaded), nil
	}
}

// startLoad starts or joins the one load of v, which outlives a caller that
// gives up.
func (r *Registry) startLoad(v store.Version, why demand) <-chan singleflight.Result {
	return r.loads.DoChan(fmt.Sprint(v), func() (any, error) {
		if l, err := r.known(v); l != nil || err != nil {
			return l, err
		}
		l, err := r.read(context.Background(), v)
		if err != nil {
			return nil, err
		}
		r.install(l, why)
		return l, nil
	})
}

// known returns the outcome of an earlier load of v, or nil and nil.
func (r *Registry) known(v store.Version) (*Loaded, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.loaded[v], r.failed[v]
}

// LoadError returns why v failed to load, if it has.
func (r *Registry) LoadError(v store.Version) error {
	_, err := r.known(v)
	return err
}

// Peek returns v without making it one of the loaded versions.
func (r *Registry) Peek(ctx context.Context, v store.Version) (*Loaded, error) {
	if l, err := r.known(v); l != nil || err != nil {
		return l, err
	}
	return r.read(ctx, v)
}

// read fetches and decodes v. A file never changes, so a damaged one is
// remembered rather than read again.
func (r *Registry) read(ctx context.Context, v store.Version) (*Loaded, error) {
	share := min(max(decodingCost*v.Size, r.config.MemoryBytes/loadsAtOnce), r.config.MemoryBytes)
	if err := r.loading.Acquire(ctx, share); err != nil {
		return nil, err
	}
	defer r.loading.Release(share)
	file, err := r.store.ReadFile(ctx, v)
	if err != nil && problem.KindOf(err) != problem.Corrupt {
		return nil, err
	}
	if err == nil {
		var l *Loaded
		if l, err = decode(v, file); err == nil {
			return l, nil
		}
	}
	err = problem.Corrupt.Errorf("%s cannot be loaded: %w", v.Ref(), err)
	r.config.Log.Error("model failed to load", zap.Stringer("model", v.Ref()), zap.Error(err))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failed[v] = err
	r.publish()
	return nil, err
}

func decode(v store.Version, file []byte) (l *Loaded, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	m, err := model.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Loaded{Name: v.Name, Version: v.Number, Model: m, Classifier: routing.New(m), stored: v, bytes: m.MemoryBytes()}, nil
}

func (r *Registry) install(l *Loaded, why demand) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if why.byCall {
		r.demanded = l.stored
		l.usedAt.Store(r.tick())
	}
	if why.byNumber {
		l.askedAt.Store(r.tick())
	}
	r.tick() // so that any later use counts as later
	if r.config.Observe != nil {
		l.Observer = r.config.Observe(l)
	}
	r.loaded[l.stored], r.sizes[l.stored] = l, l.bytes
	r.config.Log.Info("model loaded", zap.Stringer("model", l.stored.Ref()), zap.Int64("bytes", l.bytes))
	if r.room -= l.bytes; !r.refreshing || r.room < 0 {
		r.publish()
	}
}
