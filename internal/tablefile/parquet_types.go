package tablefile

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/svmtree/svmtree/internal/table/notation"
)

const secondsPerDay = 24 * 60 * 60

// parquetType is how to read values as their writer meant them.
type parquetType struct {
	kind     cellKind
	declared declaration
	physical bool // the numbers are as they are stored
	number   func(parquet.Value) float64
	text     func([]byte, parquet.Value) []byte
}

func (t *parquetType) isNumber() bool { return t.kind >= numberCell && t.kind <= clockCell }

// parquetTypeOf gives times in seconds, whatever unit the file chose. perSecond
// is 0 unless the values are durations.
func parquetTypeOf(t parquet.Type, element *format.SchemaElement, perSecond float64) parquetType {
	logical := element.LogicalType.Value // the only place that has FLOAT16
	if annotation := t.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return parquetType{kind: numberCell, number: func(v parquet.Value) float64 { return decodeDecimal(v, logical.Scale) }}
	case *format.DateType:
		return parquetType{kind: dateCell, number: func(v parquet.Value) float64 { return float64(v.Int32()) * secondsPerDay }}
	case *format.TimestampType:
		return inSeconds(dateCell, int64(time.Second/logical.Unit.Value.Duration()))
	case *format.TimeType:
		return inSeconds(clockCell, int64(time.Second/logical.Unit.Value.Duration()))
	case *format.NullType:
		return parquetType{kind: nullCell}
	case *format.Float16Type:
		return parquetType{kind: float32Cell, number: decodeFloat16}
	case *format.UUIDType:
		return parquetType{declared: stringColumn, text: func(to []byte, v parquet.Value) []byte {
			return append(to, uuid.UUID(v.ByteArray()).String()...)
		}}
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return parquetType{kind: numberCell, number: func(v parquet.Value) float64 { return float64(v.Uint32()) }}
		} else if !logical.IsSigned {
			return parquetType{
				kind: numberCell, number: func(v parquet.Value) float64 { return float64(v.Uint64()) },
				text: func(to []byte, v parquet.Value) []byte { return strconv.AppendUint(to, v.Uint64(), 10) },
			}
		}
	}
	if perSecond > 0 && t.Kind() == parquet.Int64 {
		return inSeconds(clockCell, int64(perSecond))
	}
	return physicalType(t.Kind())
}

func physicalType(kind parquet.Kind) parquetType {
	switch kind {
	case parquet.Boolean:
		return parquetType{text: func(to []byte, v parquet.Value) []byte { return strconv.AppendBool(to, v.Boolean()) }}
	case parquet.Int32:
		return parquetType{kind: numberCell, physical: true, number: func(v parquet.Value) float64 { return float64(v.Int32()) }}
	case parquet.Int64:
		return parquetType{
			kind: numberCell, physical: true, number: func(v parquet.Value) float64 { return float64(v.Int64()) },
			text: func(to []byte, v parquet.Value) []byte { return strconv.AppendInt(to, v.Int64(), 10) },
		}
	case parquet.Int96:
		return parquetType{kind: dateCell, number: decodeInt96}
	case parquet.Float:
		return parquetType{kind: float32Cell, physical: true, number: func(v parquet.Value) float64 { return float64(v.Float()) }}
	case parquet.Double:
		return parquetType{kind: numberCell, physical: true, number: parquet.Value.Double}
	case parquet.ByteArray:
		return parquetType{declared: stringColumn, text: func(to []byte, v parquet.Value) []byte { return append(to, v.ByteArray()...) }}
	default:
		return parquetType{kind: opaqueCell}
	}
}

func inSeconds(kind cellKind, perSecond int64) parquetType {
	return parquetType{kind: kind, number: func(v parquet.Value) float64 {
		ticks := v.Int64()
		if v.Kind() == parquet.Int32 {
			ticks = int64(v.Int32())
		}
		if kind == clockCell { // a duration may be far under a millisecond
			return float64(ticks) / float64(perSecond)
		}
		return notation.ToMillisecond(float64(ticks/perSecond) + float64(ticks%perSecond)/float64(perSecond))
	}}
}

// decodeInt96 reads the timestamp of Impala and Spark: the nanoseconds of a day, and its Julian number.
func decodeInt96(v parquet.Value) float64 {
	const julianEpoch = 2440588
	words := v.Int96()
	return notation.ToMillisecond((float64(words[2])-julianEpoch)*secondsPerDay + float64(uint64(words[1])<<32|uint64(words[0]))/1e9)
}

// decodeFloat16 reads IEEE 754's binary16.
func decodeFloat16(v parquet.Value) float64 {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

func decodeDecimal(v parquet.Value, scale int32) float64 {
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
	return value
}

// arrowDurations returns the ticks in a second of each field that is a duration.
// Parquet has no such type, so Arrow's writers store whole numbers, and the unit
// in a schema of their own: a Message of Arrow's Message.fbs and Schema.fbs.
func arrowDurations(encoded string) map[string]float64 {
	const (
		messageHeader, schemaFields         = 8, 6 // places in each table's list of fields
		fieldName, fieldTypeKind, fieldType = 4, 8, 10
		durationUnit                        = 4
		durationKind, milliseconds          = 18, 1
	)
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) < 12 || binary.LittleEndian.Uint32(message) != math.MaxUint32 {
		return nil
	}
	message = message[8:] // past a marker and the length
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	var schema, duration flatbuffers.Table
	root.Union(&schema, flatbuffers.UOffsetT(root.Offset(messageHeader)))
	fields := flatbuffers.UOffsetT(schema.Offset(schemaFields))
	perSecond := map[string]float64{}
	for k := 0; fields != 0 && k < schema.VectorLen(fields); k++ {
		field := flatbuffers.Table{Bytes: message, Pos: schema.Indirect(schema.Vector(fields) + 4*flatbuffers.UOffsetT(k))}
		if field.GetByteSlot(fieldTypeKind, 0) == durationKind {
			field.Union(&duration, flatbuffers.UOffsetT(field.Offset(fieldType)))
			name := field.ByteVector(field.Pos + flatbuffers.UOffsetT(field.Offset(fieldName)))
			perSecond[string(name)] = math.Pow(1000, float64(duration.GetInt16Slot(durationUnit, milliseconds)&3))
		}
	}
	return perSecond
}
