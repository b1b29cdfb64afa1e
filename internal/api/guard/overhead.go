package guard

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// What decoding costs beyond the bytes on the wire, roughly.
const (
	messageOverhead = 128 // a struct and the pointer to it
	fieldOverhead   = 32  // a string's header, or a number in a growing slice
	varintGrowth    = 8   // one byte may become an int64
)

// overhead estimates how much more memory than its length a message takes once
// decoded. An empty row is two bytes on the wire and over a hundred in memory,
// so length alone bounds nothing. Malformed input is left to the decoder.
func overhead(wire []byte, message protoreflect.MessageDescriptor, depth int) int64 {
	var total int64
	fields := message.Fields()
	for len(wire) > 0 && depth > 0 {
		number, wireType, tagLength := protowire.ConsumeTag(wire)
		if tagLength < 0 {
			break
		}
		length := protowire.ConsumeFieldValue(number, wireType, wire[tagLength:])
		if length < 0 {
			break
		}
		total += fieldOverhead
		if field := fields.ByNumber(number); field != nil && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(wire[tagLength:])
			total += valueOverhead(value, field, depth)
		}
		wire = wire[tagLength+length:]
	}
	return total
}

func valueOverhead(value []byte, field protoreflect.FieldDescriptor, depth int) int64 {
	switch field.Kind() {
	case protoreflect.MessageKind:
		if field.IsMap() { // an entry is no struct of its own
			return overhead(value, field.Message(), depth-1) / 2
		}
		return messageOverhead + overhead(value, field.Message(), depth-1)
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.DoubleKind, protoreflect.FloatKind:
		return 0
	default:
		return varintGrowth * int64(len(value))
	}
}
