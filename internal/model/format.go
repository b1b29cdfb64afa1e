package model

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// newestFormat is the highest format version that Unmarshal reads.
const newestFormat = 2

// lastInFormat1 is the highest number that format 1 gives to a field of each
// message, or to a value of each enum.
var lastInFormat1 = map[protoreflect.Name]int32{
	"Content": 11, "Schema": 4, "Feature": 7, "KernelFunction": 4, "Split": 2, "Machine": 7, "Pair": 3,
	"Kernel": 4, "Scheme": 4,
}

// skippable names the fields without which a reader gives the same labels and
// memberships. Any other new field needs the new format.
var skippable = []protoreflect.Name{
	"training", "calibration",
	// These only mark rows, or let in cells that a reader without them refuses.
	"far_distance", "floor", "open", "constant", "gap_fill", "reading",
}

// lowestFormat returns the first format version whose readers answer correctly
// from a part of a model.
func lowestFormat(part protoreflect.Message) uint32 {
	version := uint32(1)
	part.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case slices.Contains(skippable, field.Name()):
		case int32(field.Number()) > lastInFormat1[part.Descriptor().Name()],
			field.Enum() != nil && int32(value.Enum()) > lastInFormat1[field.Enum().Name()]:
			version = newestFormat
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				version = max(version, lowestFormat(value.List().Get(i).Message()))
			}
		case field.Message() != nil:
			version = lowestFormat(value.Message())
		}
		return version < newestFormat
	})
	return version
}
