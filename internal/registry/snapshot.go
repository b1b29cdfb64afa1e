package registry

import (
	"maps"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
)

// snapshot never changes once published.
type snapshot struct {
	// refs has every spelling of every reference that is loaded, so that a hit
	// needs no parsing.
	refs    map[string]entry
	catalog *store.Catalog
	stats   Stats
}

type entry struct {
	*Loaded
	byNumber bool
	pair     *Pair   // nil unless both of its versions are loaded
	share    float64 // of the calls, that the pair's candidate answers
}

// publish unloads what is no longer wanted and swaps in a new snapshot. The
// caller holds mu.
func (r *Registry) publish() {
	serving := r.serving()
	unwanted := r.unwanted(serving)
	for _, l := range unwanted {
		delete(r.loaded, l.stored)
	}
	maps.DeleteFunc(r.failed, func(v store.Version, _ error) bool { return !r.catalog.Has(v) })
	maps.DeleteFunc(r.sizes, func(v store.Version, _ int64) bool { return !r.catalog.Has(v) })
	r.snapshot.Store(r.newSnapshot(serving))

	for _, l := range unwanted {
		if l.Observer != nil {
			l.Observer.Unload()
		}
		r.config.Log.Info("model unloaded", zap.Stringer("model", l.stored.Ref()))
	}
	r.checkComplete()
}

// serving returns what answers for each alias: its target, or until that has
// loaded, the version that answered before.
func (r *Registry) serving() map[store.Ref]*Loaded {
	serving := make(map[store.Ref]*Loaded, len(r.catalog.Aliases))
	for alias, target := range r.catalog.Aliases {
		before := r.snapshot.Load().refs[alias.String()].Loaded
		if l := r.loaded[target]; l != nil {
			serving[alias] = l
			l.shareUse(before)
		} else if before != nil && r.catalog.Has(before.stored) {
			serving[alias] = before
		}
	}
	return serving
}

func (r *Registry) newSnapshot(serving map[store.Ref]*Loaded) *snapshot {
	next := &snapshot{catalog: r.catalog, refs: make(map[string]entry, 2*len(serving)+len(r.loaded))}
	set := func(ref store.Ref, e entry) {
		e.byNumber = ref.Alias == ""
		next.refs[ref.String()] = e
		if ref.Alias == store.DefaultAlias {
			next.refs[ref.Name] = e
		}
	}
	for v, l := range r.loaded {
		set(v.Ref(), entry{Loaded: l})
		next.stats.Bytes += l.bytes
	}
	for alias, l := range serving {
		if r.loaded[l.stored] != nil {
			set(alias, entry{Loaded: l})
		}
	}
	for _, split := range r.catalog.Splits {
		if pair := (&Pair{r.loaded[split.Version], r.loaded[split.Candidate]}); pair.Live != nil && pair.Candidate != nil {
			set(split.Alias, entry{Loaded: pair.Live, pair: pair, share: split.Share})
			// A client that pins a version for the length of a file is compared too.
			set(split.Version.Ref(), entry{Loaded: pair.Live, pair: pair})
			set(split.Candidate.Ref(), entry{Loaded: pair.Candidate, pair: pair})
		}
	}
	next.stats.Loaded, next.stats.Failed = len(r.loaded), len(r.failed)
	return next
}

func (r *Registry) checkComplete() {
	select {
	case <-r.complete:
		return
	default:
	}
	for v := range r.aliased() {
		if r.failed[v] != nil {
			return
		}
	}
	if r.started {
		close(r.complete)
	}
}
