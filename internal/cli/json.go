package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// object is a JSON object on its way to encoding/json.
type object map[string]any

// objectOf converts a message for --json. protojson would quote 64-bit
// numbers, which scripts then compare as text. Every field is present, an
// absent one as null, and enums are spelled as the flags spell them.
func objectOf(message proto.Message) object {
	m := message.ProtoReflect()
	fields := m.Descriptor().Fields()
	result := make(object, fields.Len())
	for i := range fields.Len() {
		field := fields.Get(i)
		result[string(field.Name())] = jsonField(m, field)
	}
	return result
}

func objectsOf[M proto.Message](messages []M) []object {
	result := make([]object, len(messages))
	for i, message := range messages {
		result[i] = objectOf(message)
	}
	return result
}

func jsonField(m protoreflect.Message, field protoreflect.FieldDescriptor) any {
	value := m.Get(field)
	switch {
	case field.IsMap():
		entries := object{}
		value.Map().Range(func(key protoreflect.MapKey, entry protoreflect.Value) bool {
			entries[key.String()] = jsonValue(field.MapValue(), entry)
			return true
		})
		return entries
	case field.IsList():
		items := make([]any, value.List().Len())
		for i := range items {
			items[i] = jsonValue(field, value.List().Get(i))
		}
		return items
	case !m.Has(field) && (field.HasPresence() || field.Enum() != nil):
		return nil
	}
	return jsonValue(field, value)
}

func jsonValue(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch v := value.Interface().(type) {
	case protoreflect.EnumNumber:
		return numberWord(field.Enum(), v)
	case protoreflect.Message:
		if stamp, ok := v.Interface().(*timestamppb.Timestamp); ok {
			return stamp.AsTime().Format(time.RFC3339Nano)
		}
		return objectOf(v.Interface())
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
	}
	return value.Interface()
}

// printJSON writes a command's result as one object.
func (a *app) printJSON(result object) error {
	text, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(append(escapeControls(text), '\n'))
	return err
}

func appendJSONString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, escapeControls(quoted)...)
}

// escapeControls escapes what encoding/json lets through although a terminal
// acts on it: DEL, the C1 codes and the marks that reorder text.
func escapeControls(text []byte) []byte {
	acts := func(r rune) bool { return r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !bytes.ContainsFunc(text, acts) {
		return text
	}
	var out []byte
	for _, r := range string(text) {
		if acts(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
