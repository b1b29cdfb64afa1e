package kernel

// tally is one list of a row's terms or lines. Its routine sets the row's out to
// start + shift + scale × what the list comes to with each row of the panels.
type tally = struct {
	row, from, to int32
	// continues is 1 if start is out itself, and 0 if it is the squared lengths of the panels' rows.
	continues    int32
	shift, scale float32
	places       int32 // where those of its terms start
	// partner is how much further on the next tally's pairs lie if they have the same places, or else 0.
	partner int32
}

// eachTally makes addTerms of a routine for one tally. Only the assembly for amd64 prefetches.
func eachTally(add func(out, start *[Lanes]float32, pairs []pair, places []uint32, panel []float32, shift, scale float32)) termAdder {
	return func(outs [][]float32, tallies []tally, pairs []pair, places []uint32, panel []float32, first, at, _, _ int) {
		for _, t := range tallies {
			out := outs[int(t.row)-first][at:]
			add((*[Lanes]float32)(out), (*[Lanes]float32)(startOf(t, out, panel[lengthsAt:])), pairs[t.from:t.to], places[t.places:][:t.to-t.from], panel, t.shift, t.scale)
		}
	}
}

// eachLineTally makes addLines of a routine for one tally and one panel.
func eachLineTally(add func(out, start *[Lanes]float32, lines []uint32, panel []byte, shift, scale float32)) lineAdder {
	return func(outs [][]float32, tallies []tally, lines []uint32, panels []byte, counts []float32, first, stride int) {
		for _, t := range tallies {
			out := outs[int(t.row)-first]
			for at := 0; at < len(counts); at += Lanes {
				add((*[Lanes]float32)(out[at:]), (*[Lanes]float32)(startOf(t, out, counts)[at:]), lines[t.from:t.to], panels[at/Lanes*stride:], t.shift, t.scale)
			}
		}
	}
}

func startOf(t tally, out, lengths []float32) []float32 {
	if t.continues != 0 {
		return out
	}
	return lengths
}

// termAdder works on one panel, and on the Lanes values from at in each of outs, which are those of the
// rows from first on. With each tally it prefetches a share of floats from ahead in the panel on.
type termAdder func(outs [][]float32, tallies []tally, pairs []pair, places []uint32, panel []float32, first, at, ahead, share int)

// lineAdder works on panels that lie stride apart, and whose rows have these counts of rare values.
type lineAdder func(outs [][]float32, tallies []tally, lines []uint32, panels []byte, counts []float32, first, stride int)
