package tablefile

import (
	"errors"
	"io"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"
)

// parquetSource reads a Parquet file, a few rows at a time.
type parquetSource struct {
	origin
	known    traits
	reader   *parquet.GenericReader[any]
	decoders []func(parquet.Value) cell // one for each leaf column
	buffer   []parquet.Row
	unread   []parquet.Row
	row      int
	skip     []int
}

func (r *Reader) openParquet(file *os.File, content io.Reader) (_ source, err error) {
	defer r.survive(&err)
	whole, size, err := r.randomAccess(file, content)
	if err != nil {
		return nil, err
	}
	table, err := parquet.OpenFile(whole, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, r.errorf("this cannot be read as Parquet: %s", err.Error())
	}
	for _, group := range table.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if chunk.MetaData.TotalUncompressedSize > maxUnpackedBytes {
				return nil, r.tooBig("a column of a row group", maxUnpackedBytes)
			}
		}
	}
	r.unit = "row"
	s := &parquetSource{origin: r.origin, reader: parquet.NewGenericReader[any](table), skip: r.options.SkipLines}
	r.closers = append(r.closers, s.reader)
	s.readSchema(table)
	const cellsAtOnce = 1 << 13
	s.buffer = make([]parquet.Row, 1+cellsAtOnce/max(32, len(s.decoders)))
	return s, nil
}

func (o origin) randomAccess(file *os.File, content io.Reader) (whole io.ReaderAt, size int64, err error) {
	if file != nil {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, info.Size(), nil
		}
	}
	buffered, err := o.buffer(content)
	if err != nil {
		return nil, 0, err
	}
	return buffered, buffered.Size(), nil
}

func (s *parquetSource) readSchema(table *parquet.File) {
	s.known = traits{format: "Parquet", names: []string{}}
	// pandas stores its index after the other columns.
	pandas, _ := table.Lookup("pandas")
	index := gjson.Get(pandas, "index_columns").Array()
	for j, path := range table.Schema().Columns() {
		leaf, _ := table.Schema().Lookup(path...)
		name := strings.Join(path, ".")
		decode := parquetDecoder(leaf.Node.Type())
		if leaf.MaxRepetitionLevel > 0 {
			name, decode = path[0], decodeOpaque
		}
		s.known.names, s.decoders = append(s.known.names, name), append(s.decoders, decode)
		if !slices.ContainsFunc(index, func(column gjson.Result) bool { return column.Str == name }) {
			s.known.last = j
		}
	}
}

func (s *parquetSource) traits() traits { return s.known }

func (s *parquetSource) next(r *record) (err error) {
	defer s.survive(&err)
	if len(s.unread) == 0 {
		n, err := s.reader.ReadRows(s.buffer)
		if err != nil && (!errors.Is(err, io.EOF) || int64(s.row+n) < s.reader.NumRows()) {
			return s.unreadable(err)
		}
		if s.unread = s.buffer[:n]; n == 0 {
			return io.EOF
		}
	}
	values := s.unread[0]
	s.row, s.unread = s.row+1, s.unread[1:]
	if r.reset(s.row); slices.Contains(s.skip, s.row) {
		return nil
	}
	r.cells = append(r.cells, make([]cell, len(s.decoders))...)
	for _, value := range values {
		if j := value.Column(); value.IsNull() {
			r.cells[j].kind = nullCell
		} else {
			r.cells[j] = s.decoders[j](value)
		}
	}
	return nil
}

// parquetDecoder reads a type as the value that its writer meant. Dates and
// timestamps become seconds since 1970, whatever unit the file chose.
func parquetDecoder(t parquet.Type) func(parquet.Value) cell {
	var logical format.LogicalTypeValue
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return func(v parquet.Value) cell { return decodeDecimal(v, logical.Scale) }
	case *format.DateType:
		return func(v parquet.Value) cell { return numberOf(float64(v.Int32()) * 24 * 60 * 60) }
	case *format.TimestampType:
		perSecond := float64(time.Second / logical.Unit.Value.Duration())
		return func(v parquet.Value) cell { return numberOf(float64(v.Int64()) / perSecond) }
	case *format.IntType:
		if !logical.IsSigned {
			return decodeUnsigned
		}
	}
	return decodePlain
}

func decodePlain(v parquet.Value) cell {
	const exactInteger = 1 << 53
	switch v.Kind() {
	case parquet.Boolean:
		return cell{text: strconv.AppendBool(nil, v.Boolean())}
	case parquet.Int32:
		return numberOf(float64(v.Int32()))
	case parquet.Int64:
		if n := v.Int64(); n > exactInteger || n < -exactInteger { // perhaps an id to keep
			return cell{text: strconv.AppendInt(nil, n, 10)}
		}
		return numberOf(float64(v.Int64()))
	case parquet.Float:
		return numberOf(float64(v.Float()))
	case parquet.Double:
		return numberOf(v.Double())
	case parquet.ByteArray:
		return cell{text: trim(v.ByteArray())}
	default:
		return decodeOpaque(v)
	}
}

func decodeOpaque(parquet.Value) cell { return cell{kind: opaqueCell} }

func decodeUnsigned(v parquet.Value) cell {
	if v.Kind() == parquet.Int32 {
		return numberOf(float64(v.Uint32()))
	}
	return cell{text: strconv.AppendUint(nil, v.Uint64(), 10)}
}

func decodeDecimal(v parquet.Value, scale int32) cell {
	var digits big.Int
	switch v.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		digits.SetInt64(v.Int64())
	default: // big-endian two's complement
		stored := v.ByteArray()
		if digits.SetBytes(stored); len(stored) > 0 && stored[0] >= 0x80 {
			digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(stored))))
		}
	}
	value, _ := strconv.ParseFloat(digits.String()+"e"+strconv.Itoa(-int(scale)), 64) // infinite if out of range
	return numberOf(value)
}

func numberOf(value float64) cell {
	if math.IsNaN(value) {
		return cell{kind: nullCell}
	}
	return cell{kind: numberCell, number: value}
}
