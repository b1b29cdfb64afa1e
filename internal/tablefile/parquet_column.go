package tablefile

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/svmtree/svmtree/internal/table"
)

// parquetColumn decodes one leaf of a Parquet schema into blocks.
type parquetColumn struct {
	parquetType
	groups []parquet.RowGroup
	leaf   int
	list   bool
	width  int // cells in a row

	// Where the next values come from.
	group   int
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader
	buffer  []parquet.Value
	unread  []parquet.Value
	decoder pageDecoder
	decoded []float64 // the rest of the page, in place of its values

	// The block. A cell is in special, or else in texts or numbers.
	numbers []float64
	texts   []byte
	ends    []int
	special map[int]cell
}

func (s *parquetSource) newColumn(field *parquet.Column, perSecond float64) *parquetColumn {
	c := &parquetColumn{groups: s.groups, width: 1, special: map[int]cell{}}
	if c.kind = opaqueCell; field.Leaf() {
		c.parquetType, c.leaf = parquetTypeOf(field.Type(), s.leaves[field.Index()], perSecond), field.Index()
	}
	if c.list = field.MaxRepetitionLevel() == 1 && c.isNumber(); field.MaxRepetitionLevel() > 0 && !c.list {
		c.parquetType = parquetType{kind: opaqueCell}
	}
	return c
}

// peek returns the values that come next, or none if they are decoded already,
// or io.EOF. They are valid until it is called again with none unread.
func (c *parquetColumn) peek() ([]parquet.Value, error) {
	const valuesAtOnce = 128
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, valuesAtOnce)
	}
	for len(c.unread)+len(c.decoded) == 0 {
		if c.reader == nil {
			if err := c.nextPage(); err != nil {
				return nil, err
			}
			if c.kind != textCell && !c.list {
				c.decoded = c.decoder.decode(c.page, &c.parquetType)
			}
			if len(c.decoded) > 0 {
				break
			}
			c.reader = c.page.Values()
		}
		n, err := c.reader.ReadValues(c.buffer)
		if c.unread = c.buffer[:n]; errors.Is(err, io.EOF) || (err == nil && n == 0) {
			c.reader = nil
		} else if err != nil {
			return nil, err
		}
	}
	return c.unread, nil
}

func (c *parquetColumn) nextPage() (err error) {
	for {
		if parquet.Release(c.page); c.pages == nil {
			if c.page = nil; c.group == len(c.groups) {
				return io.EOF
			}
			c.pages = c.groups[c.group].ColumnChunks()[c.leaf].Pages()
			c.group++
		}
		if c.page, err = c.pages.ReadPage(); !errors.Is(err, io.EOF) {
			return err
		}
		_ = c.pages.Close() // it only returns buffers
		c.pages = nil
	}
}

func (c *parquetColumn) rewind() {
	if parquet.Release(c.page); c.pages != nil {
		_ = c.pages.Close()
	}
	c.group, c.pages, c.page, c.reader, c.unread = 0, nil, nil, nil, nil
}

// read decodes the next block.
func (c *parquetColumn) read(rows int) error {
	c.numbers, c.texts, c.ends = c.numbers[:0], c.texts[:0], append(c.ends[:0], 0)
	clear(c.special)
	for done := 0; done < rows && c.kind < nullCell; {
		if c.list {
			if err := c.readList(); err != nil {
				return err
			}
			done++
			continue
		}
		values, err := c.peek()
		if err != nil {
			return err
		}
		n, m := min(len(values), rows-done), min(len(c.decoded), rows-done) // one of which is 0
		c.decode(values[:n])
		c.numbers = append(c.numbers, c.decoded[:m]...)
		c.unread, c.decoded, done = values[n:], c.decoded[m:], done+n+m
	}
	return nil
}

// isPlain reports whether every cell of the block is a number or a gap.
func (c *parquetColumn) isPlain() bool { return c.isNumber() && len(c.special) == 0 }

func (c *parquetColumn) decode(values []parquet.Value) {
	if c.kind == textCell {
		for _, v := range values {
			if !v.IsNull() {
				c.texts = c.text(c.texts, v)
			}
			c.ends = append(c.ends, len(c.texts))
		}
		return
	}
	for i := range values {
		number := math.NaN()
		if !values[i].IsNull() {
			number = c.number(values[i])
		}
		if c.text != nil && isLongInteger(number) {
			c.special[len(c.numbers)] = cell{kind: numberCell, number: number, text: c.text(nil, values[i])}
		}
		c.numbers = append(c.numbers, number)
	}
}

// appendList decodes the values of the next row, and returns how many there
// are. A list that is null or empty has none.
func (c *parquetColumn) appendList() (int, error) {
	start := len(c.numbers)
	for read := 0; ; {
		values, err := c.peek()
		if err != nil && (read == 0 || !errors.Is(err, io.EOF)) {
			return 0, err
		}
		n := 0
		for n < len(values) && (read+n == 0 || values[n].RepetitionLevel() > 0) {
			n++
		}
		if read <= table.MaxFeatures {
			c.decode(values[:n])
		}
		if c.unread, read = values[n:], read+n; n == len(values) && err == nil {
			continue
		}
		if read == 1 && math.IsNaN(c.numbers[start]) {
			c.numbers = c.numbers[:start]
			return 0, nil
		}
		return read, nil
	}
}

// measureLists sets the width from the first list that holds anything.
func (c *parquetColumn) measureLists() error {
	defer c.rewind()
	for {
		switch n, err := c.appendList(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || n > 0:
			c.width = n
			return err
		}
	}
}

func (c *parquetColumn) readList() error {
	start := len(c.numbers)
	n, err := c.appendList()
	if n != c.width {
		c.numbers = append(c.numbers[:start], slices.Repeat([]float64{math.NaN()}, c.width)...)
		if n > 0 {
			c.special[start] = cell{kind: oddListCell}
		}
	}
	return err
}

// cell returns one of the block's.
func (c *parquetColumn) cell(at int) cell {
	if len(c.special) > 0 {
		if special, ok := c.special[at]; ok {
			return special
		}
	}
	switch {
	case c.kind >= nullCell:
		return cell{kind: c.kind}
	case c.kind == textCell:
		if text := trim(c.texts[c.ends[at]:c.ends[at+1]]); len(text) > 0 {
			return cell{text: text}
		}
	case !math.IsNaN(c.numbers[at]):
		return cell{kind: c.kind, number: c.numbers[at]}
	}
	return cell{kind: nullCell}
}
