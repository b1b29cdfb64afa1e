package registry

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/svmtree/svmtree/internal/store"
)

// idleLimit is how long a version without an alias stays loaded unused. Small
// models would otherwise keep their metric series long before they filled the
// budget.
const idleLimit = 15 * time.Minute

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
}

// publish unloads what is no longer wanted and swaps in a new snapshot. The
// caller holds mu.
func (r *Registry) publish() {
	next := &snapshot{catalog: r.catalog, refs: make(map[string]entry, 2*len(r.catalog.Aliases)+len(r.loaded))}
	aliased := make(map[*Loaded]bool, len(r.catalog.Aliases))
	for ref, target := range r.catalog.Aliases {
		if l := r.serving(ref, target); l != nil {
			aliased[l] = true
			next.refs[ref.String()] = entry{Loaded: l}
			if ref.Alias == store.DefaultAlias {
				next.refs[ref.Name] = entry{Loaded: l}
			}
		}
	}
	unwanted := r.unwanted(aliased)
	for _, l := range unwanted {
		delete(r.loaded, l.stored)
	}
	for v, l := range r.loaded {
		next.refs[v.Ref().String()] = entry{Loaded: l, byNumber: true}
		next.stats.Bytes += l.bytes
	}
	maps.DeleteFunc(r.failed, func(v store.Version, _ error) bool { return !r.catalog.Has(v) })
	next.stats.Loaded, next.stats.Failed = len(r.loaded), len(r.failed)
	r.snapshot.Store(next)

	for _, l := range unwanted {
		if l.Observer != nil {
			l.Observer.Unload()
		}
		r.config.Log.Info("model unloaded", zap.Stringer("model", l.stored.Ref()))
	}
}

// serving returns what answers for an alias: its target, or until that has
// loaded, the version that answered before.
func (r *Registry) serving(alias store.Ref, target store.Version) *Loaded {
	if l, ok := r.loaded[target]; ok {
		return l
	}
	if before, ok := r.snapshot.Load().refs[alias.String()]; ok && r.catalog.Has(before.stored) {
		return before.Loaded
	}
	return nil
}

// unwanted returns the versions that were deleted, and those without an alias
// that are idle or over the budget.
func (r *Registry) unwanted(aliased map[*Loaded]bool) (unwanted []*Loaded) {
	type candidate struct {
		*Loaded
		asked int64 // read once, since readers go on writing it
	}
	var candidates []candidate
	now := r.clock.Load()
	for v, l := range r.loaded {
		switch asked := l.askedAt.Load(); {
		case aliased[l]:
		case !r.catalog.Has(v), asked == 0, now-asked > int64(idleLimit):
			unwanted = append(unwanted, l)
		default:
			candidates = append(candidates, candidate{l, asked})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.asked, a.asked) })
	var bytes int64
	for i, c := range candidates {
		if bytes += c.bytes; i > 0 && bytes > r.config.MemoryBytes {
			unwanted = append(unwanted, c.Loaded)
		}
	}
	return unwanted
}
