package tablefile

import (
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"

	"github.com/svmtree/svmtree/internal/table"
)

// parquetSource reads a Parquet file column by column, a block of rows at a time.
type parquetSource struct {
	known   traits
	rows    int64
	groups  []parquet.RowGroup
	leaves  []*format.SchemaElement
	columns []*parquetColumn
	block   parquetBlock
	row     int
	skip    []int
}

// parquetBlock is some rows, and the current one.
type parquetBlock struct {
	places   []parquetPlace // one for each of the table's columns
	rows, at int
}

// parquetPlace is a column, or one place in its lists.
type parquetPlace struct {
	*parquetColumn
	item   int
	plain  []float64 // from its first cell in the block on, if all are numbers or gaps
	stride int
}

func (in *input) openParquet(whole *io.SectionReader, o *Options) (_ source, err error) {
	defer in.survive(&err)
	if err := checkFooter(whole); err != nil {
		return nil, in.errorf("this cannot be read as Parquet, as its footer is damaged: %s", err.Error())
	}
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, in.errorf("this cannot be read as Parquet: %s", err.Error())
	}
	var rows int64
	for _, group := range file.Metadata().RowGroups {
		rows += group.NumRows
		for _, chunk := range group.Columns {
			if chunk.MetaData.NumValues < group.NumRows {
				return nil, in.errorf("the file is damaged: a column has fewer values than rows")
			}
			if chunk.MetaData.TotalUncompressedSize > maxUnpackedBytes {
				return nil, in.tooBig("a column of a row group", maxUnpackedBytes)
			}
			if err := checkPages(whole, &chunk.MetaData); err != nil {
				return nil, in.errorf("the file is damaged: %s", err.Error())
			}
		}
	}
	s := &parquetSource{known: traits{origin: in.origin, format: formatParquet, names: []string{}}, rows: rows, groups: file.RowGroups(), skip: o.SkipLines}
	s.known.unit = "row"
	in.closers = append(in.closers, s)
	for k, element := range file.Metadata().Schema {
		if element.Type.Valid {
			s.leaves = append(s.leaves, &file.Metadata().Schema[k])
		}
	}
	pandas, _ := file.Lookup("pandas")
	index := gjson.Get(pandas, "index_columns").Array()
	arrow, _ := file.Lookup("ARROW:schema")
	durations := arrowDurations(arrow)
	for _, field := range file.Root().Columns() {
		if err := s.addField(field, field.Name(), durations[field.Name()]); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(index, func(name gjson.Result) bool { return name.Str == field.Name() }) {
			s.known.declared[len(s.known.names)-1] = indexColumn
		}
	}
	return s, nil
}

// addField adds a column for a value, for each place in a list of numbers, or
// for each member of a struct. perSecond is 0 unless the field is a duration.
func (s *parquetSource) addField(field *parquet.Column, name string, perSecond float64) error {
	members := field.Columns()
	if !field.Leaf() && !field.Repeated() && (len(members) != 1 || !members[0].Repeated()) {
		for _, member := range members {
			if err := s.addField(member, name+"."+member.Name(), 0); err != nil {
				return err
			}
		}
		return nil
	}
	for len(field.Columns()) == 1 {
		field = field.Columns()[0]
	}
	c := s.newColumn(field, perSecond)
	s.columns = append(s.columns, c)
	if !c.list {
		s.block.places = append(s.block.places, parquetPlace{parquetColumn: c})
		s.known.add(name, c.declared)
		return nil
	}
	if err := c.measureLists(); err != nil {
		return s.known.unreadable(err)
	}
	if len(s.block.places)+c.width > table.MaxFeatures {
		return s.known.errorf("the lists in column %.80q pass the limit of %d columns", name, table.MaxFeatures)
	}
	for item := range c.width {
		s.block.places = append(s.block.places, parquetPlace{parquetColumn: c, item: item})
		s.known.add(itemName(name, item), itemColumn)
	}
	return nil
}

func (s *parquetSource) traits() traits { return s.known }

func (s *parquetSource) next(r *record) error {
	if s.block.at++; s.block.at >= s.block.rows {
		if err := s.readBlock(); err != nil {
			return err
		}
	}
	s.row++
	if r.reset(s.row); !slices.Contains(s.skip, s.row) {
		r.block = &s.block
	}
	return nil
}

func (s *parquetSource) readBlock() (err error) {
	defer s.known.survive(&err)
	const cellsAtOnce = 1 << 14 // which stay in the processor's cache
	rows := int(min(s.rows-int64(s.row), int64(1+cellsAtOnce/max(16, len(s.block.places)))))
	if rows <= 0 || len(s.columns) == 0 {
		return io.EOF
	}
	for _, c := range s.columns {
		if err := c.read(rows); err != nil {
			return s.known.unreadable(err)
		}
	}
	for j := range s.block.places {
		p := &s.block.places[j]
		if p.plain, p.stride = nil, p.width; p.isPlain() {
			p.plain = p.numbers[p.item:]
		}
	}
	s.block.rows, s.block.at = rows, 0
	return nil
}

// Close releases the pages.
func (s *parquetSource) Close() error {
	for _, c := range s.columns {
		c.rewind()
	}
	return nil
}

func (b *parquetBlock) appendCells(cells []cell) []cell {
	for _, p := range b.places {
		cells = append(cells, p.cell(b.at*p.width+p.item))
	}
	return cells
}

// splitNumbers is the function of that name for the current row.
func (b *parquetBlock) splitNumbers(cells []cell, targets []int, row []float64, rest []int) []int {
	for j, target := range targets {
		p := &b.places[j]
		if at := b.at * p.stride; target >= 0 && at < len(p.plain) && !math.IsInf(p.plain[at], 0) {
			row[target] = p.plain[at]
		} else {
			cells[j], rest = p.cell(at+p.item), append(rest, j)
		}
	}
	return rest
}
