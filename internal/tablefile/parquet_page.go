package tablefile

import (
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// pageDecoder turns the usual pages of numbers into floats all at once, several
// times as fast as a value at a time.
type pageDecoder struct {
	dictionary parquet.Dictionary
	entries    []float64 // of the dictionary
	numbers    []float64
}

// decode returns a number or NaN for each row, or nil for a page that it leaves
// to the general way. The result is valid until the next call.
func (d *pageDecoder) decode(page parquet.Page, t *parquetType) []float64 {
	const mostValues = 1 << 20
	if page.NumValues() > mostValues || page.NumNulls() == page.NumValues() {
		return nil
	}
	numbers := slices.Grow(d.numbers[:0], int(page.NumValues()))
	switch data, dictionary := page.Data(), page.Dictionary(); {
	case dictionary != nil:
		d.learn(dictionary, t)
		numbers = numbers[:len(data.Int32())]
		for i, index := range data.Int32() {
			numbers[i] = d.entries[index]
		}
	case !t.physical:
		return nil
	case page.Type().Kind() == parquet.Double:
		numbers = append(numbers, data.Double()...)
	case page.Type().Kind() == parquet.Float:
		numbers = appendFloats(numbers, data.Float())
	case page.Type().Kind() == parquet.Int32:
		numbers = appendFloats(numbers, data.Int32())
	default:
		numbers = appendFloats(numbers, data.Int64())
	}
	if d.numbers = numbers; t.text != nil && slices.ContainsFunc(numbers, isLongInteger) {
		return nil
	}
	if page.NumNulls() == 0 {
		return numbers
	}
	levels, next := page.DefinitionLevels(), len(numbers)
	present := slices.Max(levels)
	numbers = numbers[:len(levels)]
	for i, level := range slices.Backward(levels) {
		if level == present {
			next--
			numbers[i] = numbers[next]
		} else {
			numbers[i] = math.NaN()
		}
	}
	return numbers
}

func (d *pageDecoder) learn(dictionary parquet.Dictionary, t *parquetType) {
	if dictionary == d.dictionary {
		return
	}
	d.dictionary, d.entries = dictionary, d.entries[:0]
	for k := range dictionary.Len() {
		d.entries = append(d.entries, t.number(dictionary.Index(int32(k))))
	}
}

func appendFloats[T int32 | int64 | float32](to []float64, values []T) []float64 {
	for _, value := range values {
		to = append(to, float64(value))
	}
	return to
}

// isLongInteger reports whether a whole number, perhaps an id, may have lost digits.
func isLongInteger(x float64) bool { return x >= 1<<53 || x <= -(1<<53) }
