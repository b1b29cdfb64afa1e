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

// loadsAtOnce bounds the model files that are in memory while being decoded.
const loadsAtOnce = 4

// load returns v once it is loaded.
func (r *Registry) load(ctx context.Context, v store.Version, byNumber bool) (*Loaded, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-r.startLoad(v, byNumber):
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*Loaded), nil
	}
}

// startLoad starts or joins the one load of v, which outlives a caller that
// gives up.
func (r *Registry) startLoad(v store.Version, byNumber bool) <-chan singleflight.Result {
	return r.loads.DoChan(fmt.Sprint(v), func() (any, error) {
		if l, err := r.known(v); l != nil || err != nil {
			return l, err
		}
		l, err := r.read(context.Background(), v)
		if err != nil {
			return nil, err
		}
		r.install(l, byNumber)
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
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r.loadSlots <- struct{}{}:
		defer func() { <-r.loadSlots }()
	}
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

func (r *Registry) install(l *Loaded, byNumber bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if byNumber {
		l.askedAt.Store(r.tick())
	}
	r.tick() // so that any later use counts as later
	if r.config.Observe != nil {
		l.Observer = r.config.Observe(l)
	}
	r.loaded[l.stored] = l
	r.config.Log.Info("model loaded", zap.Stringer("model", l.stored.Ref()), zap.Int64("bytes", l.bytes))
	if !r.refreshing {
		r.publish()
	}
}
