package kernel

// termLists holds lists of terms, whose lengths are even and not 0. A term is
// a pair of a row, with the place in a panel of the same pair of other rows.
type termLists struct {
	pairs  []pair
	places []uint32
}

// pairRows is rounded rows, with a list of terms for each blockPairs of each. The rows come first
// in pairs, and the places of a whole row first in places, so a full row is a list as it stands.
// The lists of the others follow, block after block, and leave out what is at the origin.
type pairRows struct {
	rounder pairRounder
	termLists
	width, stride int // in pairs, without the padding and with it
	blocks        []pairBlock
}

type pairBlock struct {
	first, end int     // of a row's pairs
	free       int     // where the next list goes in pairs
	tallies    []tally // by row
}

func (r *pairRows) round(o *Origin, rows [][]float32) {
	r.makeRoom(o, len(rows))
	for first := 0; first < len(rows); first += 2 {
		end, full := min(first+2, len(rows)), true
		for i := first; i < end; i++ {
			prefetchRow(rows[min(i+2, len(rows)-1)])
			r.rounder.pairs = r.pairs[i*r.stride:][:r.stride]
			size := r.rounder.round(o, rows[i])
			full = full && seemsFull(r.rounder.pairs[:r.width])
			for b := range r.blocks {
				block := &r.blocks[b]
				block.tallies[i] = tally{
					row: int32(i), from: int32(i*r.stride + block.first), to: int32(i*r.stride + block.end), places: int32(block.first),
					continues: int32(min(b, 1)), scale: -2 * size.step,
				}
			}
			r.blocks[0].tallies[i].shift = size.length
		}
		for b := range r.blocks {
			block, coupled := &r.blocks[b], use.couples && end > first+1
			switch {
			case full:
			case coupled:
				coupled = r.listCouple(block, first, first+1)
			default:
				for i := first; i < end; i++ {
					r.list(block, i, i)
				}
			}
			if coupled {
				block.tallies[first].partner = block.tallies[first+1].from - block.tallies[first].from
			}
		}
	}
}

func (r *pairRows) makeRoom(o *Origin, rows int) {
	r.width, r.stride = pairsOf(o.width), len(o.point)/2
	r.pairs, r.places = sized(r.pairs, 2*rows*r.stride), sized(r.places, (1+rows)*r.stride)
	for p := range r.stride {
		r.places[p] = uint32(pairsAt + min(p, r.width-1)*Lanes)
	}
	r.blocks = sized(r.blocks, (r.width+blockPairs-1)/blockPairs)
	for b, block := range r.blocks {
		first := b * blockPairs
		r.blocks[b] = pairBlock{first, min(first+blockPairs, r.width+r.width%2), rows * (r.stride + first), sized(block.tallies, rows)}
	}
}

// seemsFull guesses whether listing a row would leave out too little to repay it.
func seemsFull(pairs []pair) bool {
	const sampled = 16
	var blank uint
	for i := range sampled {
		blank += oneIf(pairs[i*len(pairs)/sampled] == 0)
	}
	return blank <= 1
}

// listCouple lists two rows, and reports whether it gave them the same places. Terms that share their
// reads of a panel cost two thirds as much, so it does unless that makes the first list half as long again.
func (r *pairRows) listCouple(b *pairBlock, first, second int) bool {
	if alone, together := r.list(b, first, first), r.list(b, second, first); 2*together > 3*alone {
		b.free = int(b.tallies[second].from)
		r.list(b, second, second)
		return false
	}
	b.free = int(b.tallies[first].from)
	r.list(b, first, second)
	r.list(b, second, first)
	return true
}

// list gives row i a term wherever it or its partner is off the origin, and returns how many.
func (r *pairRows) list(b *pairBlock, i, partner int) int {
	// Before the lists, pairs has every row and places only one.
	n, at := min(blockPairs, r.stride-b.first), b.free-(len(b.tallies)-1)*r.stride
	pairs, places := r.pairs[b.free:][:n], r.places[at:][:n]
	count := use.listTerms(pairs, places, r.pairs[i*r.stride+b.first:][:n], r.pairs[partner*r.stride+b.first:][:n], r.places[b.first])
	for n = count; n%2 == 1 || n == 0; n++ {
		pairs[n], places[n] = 0, 0
	}
	t := &b.tallies[i]
	t.from, t.to, t.places, b.free = int32(b.free), int32(b.free+n), int32(at), b.free+n
	return count
}

// distances sets outs to the squared distances of the rows from first on to one panel. They must not split a couple.
// The processor cannot foresee their scattered reads, so if the panels are too large
// for its caches, each row fetches a share of the next block.
func (r *pairRows) distances(first int, panel []float32, outs [][]float32, large bool) {
	const blockFloats, perLine = blockPairs * Lanes, 16
	share := (blockFloats/perLine/len(outs) + 1) * perLine * int(oneIf(large))
	for b, block := range r.blocks {
		use.addTerms(outs, block.tallies[first:][:len(outs)], r.pairs, r.places, panel, first, 0, min(pairsAt+(b+1)*blockFloats, len(panel)), share)
	}
}

// listTermsGo lists a row's pairs where they or the partner's are not 0. The first has its place at. It may write a term for every pair.
func listTermsGo(pairs []pair, places []uint32, row, partner []pair, at uint32) int {
	var count uint
	for p, both := range row {
		pairs[count], places[count] = both, at
		count += oneIf(both|partner[p] != 0)
		at += Lanes
	}
	return int(count)
}

// addTermsGo sets out to start + shift + scale × the terms' product with each row of a panel.
func addTermsGo(out, start *[Lanes]float32, pairs []pair, places []uint32, panel []float32, shift, scale float32) {
	all := asPairs(panel)
	for j := 0; j < Lanes; j += 4 {
		var a, b, c, d int32
		for t, own := range pairs {
			z, first, second := (*[4]pair)(all[int(places[t])+j:]), half(own, 0), half(own, 1)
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
