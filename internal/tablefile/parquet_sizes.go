package tablefile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The Parquet library allocates whatever size a file states, and a process
// cannot recover from running out of memory. So the sizes are checked first.

var errFalseSize = errors.New("a page states a size that it cannot have")

// checkFooter steps through the footer, whose lists then have the lengths that they state.
func checkFooter(whole *io.SectionReader) error {
	var end [8]byte
	if _, err := whole.ReadAt(end[:], whole.Size()-8); err != nil || string(end[4:]) != "PAR1" {
		return nil //nolint:nilerr // the library says what is wrong
	}
	size := min(int64(binary.LittleEndian.Uint32(end[:])), whole.Size()-8)
	return decodeThrift(bufio.NewReader(io.NewSectionReader(whole, whole.Size()-8-size, size)), &struct {
		Version int32 `thrift:"1"`
	}{})
}

// pageSizes is part of PageHeader in parquet.thrift.
type pageSizes struct {
	Unpacked   int32     `thrift:"2"`
	Packed     int32     `thrift:"3"`
	Data       pageCount `thrift:"5"`
	Dictionary pageCount `thrift:"7"`
	DataV2     pageCount `thrift:"8"`
}

type pageCount struct {
	Values int32 `thrift:"1"`
}

// checkPages compares the header of each page with what the footer says of its column.
func checkPages(whole *io.SectionReader, column *format.ColumnMetaData) error {
	const slack = 1 << 20 // some writers leave the dictionary out of a column's size
	start := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	pages := io.NewSectionReader(whole, start, column.TotalCompressedSize)
	buffered := bufio.NewReaderSize(pages, 256)
	for at, values := int64(0), int64(0); at < pages.Size() && values < column.NumValues; buffered.Reset(pages) {
		var page pageSizes
		if err := decodeThrift(buffered, &page); err != nil {
			return err
		}
		count := int64(max(page.Data.Values, page.DataV2.Values))
		if values += count; page.Packed < 0 || int64(page.Packed) > whole.Size() || int64(page.Unpacked) > column.TotalUncompressedSize+slack ||
			values > column.NumValues || int64(page.Dictionary.Values) > 8*int64(page.Unpacked) {
			return errFalseSize
		}
		at, _ = pages.Seek(int64(page.Packed)-int64(buffered.Buffered()), io.SeekCurrent) // forwards from the header, so it cannot fail
	}
	return nil
}

func decodeThrift(from *bufio.Reader, into any) error {
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(from)).Decode(into)
}
