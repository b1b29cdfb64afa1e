package kernel

// term is a pair that is not at the origin. The pair is its high half, and the low
// half is the place in a panel of the same pair of other rows.
type term = uint64

// pairRows is rounded rows, as lists of terms. A row has a list for each blockPairs,
// which is padded to an even length that is not 0.
type pairRows struct {
	rounders [2]pairRounder
	blocks   []pairBlock
}

type pairBlock struct {
	terms   []term  // the lists, row after row
	tallies []tally // by row
	first   int     // of a row's pairs
}

func (r *pairRows) round(o *Origin, rows [][]float32) {
	r.blocks = sized(r.blocks, (pairsOf(o.width)+blockPairs-1)/blockPairs)
	for b, block := range r.blocks {
		r.blocks[b] = pairBlock{sized(block.terms, len(rows)*(blockPairs+2)), sized(block.tallies, len(rows)), b * blockPairs}
	}
	for i, x := range rows {
		prefetchRow(rows[min(i+2, len(rows)-1)])
		own, previous := &r.rounders[i%2], &r.rounders[1-i%2]
		size := own.round(o, x)
		for b := range r.blocks {
			block := &r.blocks[b]
			block.tallies[i] = tally{row: int32(i), continues: int32(min(b, 1)), scale: -2 * size.step}
			switch {
			case use.couples && i%2 == 1:
				block.listCouple(i-1, previous.pairs, own.pairs)
			case !use.couples || i == len(rows)-1:
				block.list(i, own.pairs, own.pairs)
			}
		}
		r.blocks[0].tallies[i].shift = size.length
	}
}

// list gives row i a term wherever it or its partner is off the origin, and returns how many.
func (b *pairBlock) list(i int, pairs, partner []pair) int {
	t := &b.tallies[i]
	if i > 0 {
		t.from = b.tallies[i-1].to
	}
	terms, end := b.terms[t.from:][:blockPairs+2], min(b.first+blockPairs, len(pairs))
	count := use.listTerms(terms, pairs[b.first:end], partner[b.first:end], uint32(pairsAt+b.first*Lanes))
	terms[count], terms[count+1] = 0, 0
	t.to = t.from + int32(max(count+count%2, 2))
	return count
}

// listCouple lists rows i and i+1. Two terms that share their reads of a panel cost two
// thirds as much, so the rows get the same places unless that makes a list half as long again.
func (b *pairBlock) listCouple(i int, first, second []pair) {
	alone, together := b.list(i, first, first), b.list(i+1, second, first)
	if 2*together > 3*alone {
		b.list(i+1, second, second)
		return
	}
	if together > alone {
		b.list(i, first, second)
		b.list(i+1, second, first)
	}
	b.tallies[i].coupled = 1
}

// distances sets outs to the squared distances of the rows from first on to one panel. They must not split a couple.
// The processor cannot foresee their scattered reads, so if the panels are too large
// for its caches, each row fetches a share of the next block.
func (r *pairRows) distances(first int, panel []float32, outs [][]float32, large bool) {
	const blockFloats, perLine = blockPairs * Lanes, 16
	share := (blockFloats/perLine/len(outs) + 1) * perLine * int(oneIf(large))
	for b, block := range r.blocks {
		use.addTerms(outs, block.tallies[first:][:len(outs)], block.terms, panel, first, 0, min(pairsAt+(b+1)*blockFloats, len(panel)), share)
	}
}

// listTermsGo lists the pairs where they or the partner's are not 0. The first pair has its place at. It may write a term for every pair.
func listTermsGo(terms []term, pairs, partner []pair, at uint32) int {
	var count uint
	for p, both := range pairs {
		terms[count] = term(both)<<32 | term(at)
		count += oneIf(both|partner[p] != 0)
		at += Lanes
	}
	return int(count)
}

// addTermsGo sets out to start + shift + scale × the terms' product with each row of a panel.
func addTermsGo(out, start *[Lanes]float32, terms []term, panel []float32, shift, scale float32) {
	all := asPairs(panel)
	for j := 0; j < Lanes; j += 4 {
		var a, b, c, d int32
		for _, t := range terms {
			z, first, second := (*[4]pair)(all[int(uint32(t))+j:]), half(pair(t>>32), 0), half(pair(t>>32), 1)
			a += first*half(z[0], 0) + second*half(z[0], 1)
			b += first*half(z[1], 0) + second*half(z[1], 1)
			c += first*half(z[2], 0) + second*half(z[2], 1)
			d += first*half(z[3], 0) + second*half(z[3], 1)
		}
		for r, product := range [4]int32{a, b, c, d} {
			out[j+r] = start[j+r] + shift + scale*panel[stepsAt+j+r]*float32(product)
		}
	}
}
