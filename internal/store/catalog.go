package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/svmtree/svmtree/internal/problem"
)

// Version is one stored model file. Two are equal only if they are the same
// file, even across a restored backup.
type Version struct {
	Name      string
	Number    int32
	Size      int64
	blob      string
	createdAt int64
}

// Ref names the version by its number.
func (v Version) Ref() Ref { return Ref{Name: v.Name, Version: v.Number} }

// Created is when the version was stored.
func (v Version) Created() time.Time { return time.UnixMilli(v.createdAt) }

// Split is an alias with a second version, which answers Share of its calls. A
// shadow answers none.
type Split struct {
	Alias              Ref
	Version, Candidate Version
	Share              float64
}

// Catalog is every version and alias at one moment. It never changes.
type Catalog struct {
	// Aliases holds what each alias points to.
	Aliases  map[Ref]Version
	Versions []Version // by name, then number
	Splits   []Split   // by alias

	scores   map[Version]string
	aliases  map[Version][]string
	revision string
}

// Catalog returns the present catalog. That is known, which may be nil, if
// nothing has changed since; finding so costs one small query.
func (s *Store) Catalog(ctx context.Context, known *Catalog) (catalog *Catalog, err error) {
	err = s.read(ctx, func(c *session) error {
		// The revision is read first, so a change in between is fetched again.
		revision, err := scanText(c.row(`SELECT revision FROM catalog`))
		if err != nil {
			return err
		}
		if known != nil && known.revision == revision {
			catalog = known
			return nil
		}
		catalog, err = c.catalog(revision)
		return err
	})
	return catalog, err
}

func (c *session) catalog(revision string) (*Catalog, error) {
	catalog := &Catalog{Aliases: map[Ref]Version{}, aliases: map[Version][]string{}, scores: map[Version]string{}, revision: revision}
	versions, err := collect(c, catalog.scan, `SELECT name, version, size_bytes, blob_id, created_at, scores,
		coalesce(alias, ''), coalesce(candidate, 0), coalesce(share, 0) FROM versions LEFT JOIN aliases USING (name, version)`)
	slices.SortFunc(versions, func(a, b Version) int { return compareVersion(a, b.Ref()) })
	catalog.Versions = slices.Compact(versions)
	for i, split := range catalog.Splits {
		catalog.Splits[i].Candidate, _ = catalog.Find(split.Candidate.Ref())
	}
	catalog.Splits = slices.DeleteFunc(catalog.Splits, func(s Split) bool { return s.Candidate.Number == 0 })
	slices.SortFunc(catalog.Splits, func(a, b Split) int { return cmp.Compare(a.Alias.String(), b.Alias.String()) })
	return catalog, err
}

// scan takes in a version with one of its aliases.
func (c *Catalog) scan(row scanner) (v Version, err error) {
	var scores, alias string
	var split Split
	if err := row.Scan(&v.Name, &v.Number, &v.Size, &v.blob, &v.createdAt, &scores, &alias, &split.Candidate.Number, &split.Share); err != nil {
		return v, err
	}
	c.scores[v] = scores
	if alias != "" {
		split.Alias, split.Version, split.Candidate.Name = Ref{Name: v.Name, Alias: alias}, v, v.Name
		c.Aliases[split.Alias], c.aliases[v] = v, append(c.aliases[v], alias)
	}
	if split.Candidate.Number != 0 {
		c.Splits = append(c.Splits, split)
	}
	return v, nil
}

func compareVersion(v Version, r Ref) int {
	return cmp.Or(cmp.Compare(v.Name, r.Name), cmp.Compare(v.Number, r.Version))
}

// Has reports whether v is still stored.
func (c *Catalog) Has(v Version) bool {
	i, found := slices.BinarySearchFunc(c.Versions, v.Ref(), compareVersion)
	return found && c.Versions[i] == v
}

// Find returns the version that ref names, or says what there is instead.
func (c *Catalog) Find(ref Ref) (Version, error) {
	if v, ok := c.Aliases[ref]; ok {
		return v, nil
	}
	if i, ok := slices.BinarySearchFunc(c.Versions, ref, compareVersion); ok {
		return c.Versions[i], nil
	}
	versions := c.versionsOf(ref.Name)
	if len(versions) == 0 {
		return Version{}, noModel(ref.Name)
	}
	newest := versions[len(versions)-1].Ref()
	if ref.Alias == "" {
		return Version{}, problem.NotFound.Errorf("model %q has no version %d; its newest is %s", ref.Name, ref.Version, newest)
	}
	var others []string
	for other := range c.Aliases {
		if other.Name == ref.Name {
			others = append(others, other.String())
		}
	}
	slices.Sort(others)
	return Version{}, problem.NotFound.Errorf("model %q has no alias %q; set it, or use %.200s",
		ref.Name, ref.Alias, strings.Join(append(others, newest.String()), " or "))
}

func (c *Catalog) versionsOf(name string) []Version {
	from, _ := slices.BinarySearchFunc(c.Versions, Ref{Name: name}, compareVersion)
	to, _ := slices.BinarySearchFunc(c.Versions, Ref{Name: name + "\x00"}, compareVersion)
	return c.Versions[from:to]
}

// AliasesOf returns the aliases that point to v, sorted.
func (c *Catalog) AliasesOf(v Version) []string { return slices.Sorted(slices.Values(c.aliases[v])) }

// ScoresOf returns v's NewVersion.Scores.
func (c *Catalog) ScoresOf(v Version) string { return c.scores[v] }

// Page returns a page of one model's versions, or of all if name is empty.
func (c *Catalog) Page(name string, asked Page) (page []Version, nextToken string, err error) {
	size, err := pageSize(asked.Size)
	if err != nil {
		return nil, "", err
	}
	page = c.Versions
	if name != "" {
		if err := CheckName(name); err != nil {
			return nil, "", err
		}
		if page = c.versionsOf(name); len(page) == 0 {
			return nil, "", noModel(name)
		}
	}
	if asked.Token != "" {
		first, err := ParseRef(asked.Token)
		if err != nil || first.Alias != "" {
			return nil, "", errPageToken
		}
		from, _ := slices.BinarySearchFunc(page, first, compareVersion)
		page = page[from:]
	}
	page, nextToken = cutPage(page, size, func(v Version) string { return v.Ref().String() })
	return page, nextToken, nil
}

func noModel(name string) error {
	return problem.NotFound.Errorf("there is no model %q", name)
}
