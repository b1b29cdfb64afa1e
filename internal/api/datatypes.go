package api

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strconv"

	"github.com/svmtree/svmtree/proto/inference"
)

// The datatypes that models advertise.
const (
	fp32, fp64 = "FP32", "FP64"
	boolType   = "BOOL"
	bytesType  = "BYTES"
)

type contents = inference.InferTensorContents

// datatype reads the tensors of one element type, typed or raw, as numbers or as text.
type datatype struct {
	count    func(*contents) int
	rawCount func([]byte) int // negative if the bytes are not whole elements
	numbers  func(tensor) []float64
	texts    func(tensor) iter.Seq2[int, string]
}

var datatypes = map[string]datatype{
	fp32:      numeric[float32]((*contents).GetFp32Contents),
	fp64:      numeric[float64]((*contents).GetFp64Contents),
	"INT8":    numeric[int8]((*contents).GetIntContents),
	"INT16":   numeric[int16]((*contents).GetIntContents),
	"INT32":   numeric[int32]((*contents).GetIntContents),
	"INT64":   numeric[int64]((*contents).GetInt64Contents),
	"UINT8":   numeric[uint8]((*contents).GetUintContents),
	"UINT16":  numeric[uint16]((*contents).GetUintContents),
	"UINT32":  numeric[uint32]((*contents).GetUintContents),
	"UINT64":  numeric[uint64]((*contents).GetUint64Contents),
	boolType:  {count: countOf((*contents).GetBoolContents), rawCount: func(raw []byte) int { return len(raw) }, texts: truths},
	bytesType: {count: countOf((*contents).GetBytesContents), rawCount: countStrings, texts: texts},
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func numeric[Raw, Typed number](typed func(*contents) []Typed) datatype {
	size := binary.Size(Raw(0))
	return datatype{
		count: countOf(typed),
		rawCount: func(raw []byte) int {
			if len(raw)%size != 0 {
				return -1
			}
			return len(raw) / size
		},
		numbers: func(t tensor) []float64 {
			if t.raw == nil {
				return convert[float64](typed(t.GetContents()))
			}
			elements := make([]Raw, len(t.raw)/size)
			_, _ = binary.Decode(t.raw, binary.LittleEndian, elements) // the length has been checked
			return convert[float64](elements)
		},
	}
}

func countOf[Element any](typed func(*contents) []Element) func(*contents) int {
	return func(c *contents) int { return len(typed(c)) }
}

func convert[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = To(element)
	}
	return to
}

// truths spells booleans as a file does.
func truths(t tensor) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range t.rows * t.width {
			truth := t.raw != nil && t.raw[i] != 0 || t.raw == nil && t.GetContents().GetBoolContents()[i]
			if !yield(i, strconv.FormatBool(truth)) {
				return
			}
		}
	}
}

func texts(t tensor) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		rest := t.raw
		for i := range t.rows * t.width {
			var text []byte
			if t.raw == nil {
				text = t.GetContents().GetBytesContents()[i]
			} else {
				text, rest, _ = cutString(rest)
			}
			if !yield(i, string(bytes.TrimSpace(text))) {
				return
			}
		}
	}
}

func countStrings(raw []byte) (count int) {
	for ; len(raw) > 0; count++ {
		var ok bool
		if _, raw, ok = cutString(raw); !ok {
			return -1
		}
	}
	return count
}

// cutString takes one raw BYTES element, which follows its 32-bit length.
func cutString(raw []byte) (text, rest []byte, ok bool) {
	if len(raw) < 4 || int64(binary.LittleEndian.Uint32(raw)) > int64(len(raw)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(raw))
	return raw[4:end], raw[end:], true
}

// rawBytes lays elements out as the protocol's raw form does.
func rawBytes[Element bool | float32 | float64](elements []Element) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, elements) // fails only for other types
	return raw
}
