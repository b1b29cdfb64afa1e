package model

import (
	"bytes"
	"fmt"
	"hash/crc32"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/svmtree/svmtree/internal/problem"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

const (
	magic = "svmtree"
	// Signature is the magic field as it is encoded.
	Signature = "\x0a\x07" + magic
	// headerSize covers the fields of modelv1.File before its content.
	headerSize = 28
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Marshal returns the model's file. Equal models give equal bytes. A model that
// Unmarshal would refuse is an error, so that it is never stored.
func (m *Model) Marshal() ([]byte, error) {
	var file []byte
	err := m.Validate()
	if err == nil {
		file, err = seal(m.content())
	}
	if err == nil {
		err = checkDensity(file)
	}
	if err != nil {
		return nil, problem.Invalid.Errorf("the model cannot be saved: %w", err)
	}
	return file, nil
}

func seal(content *modelv1.Content) ([]byte, error) {
	file, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(make([]byte, headerSize), &modelv1.File{Content: content})
	if err != nil {
		return nil, err
	}
	return file, writeHeader(file, lowestFormat(content.ProtoReflect()))
}

// writeHeader fills the start of file to match the rest.
func writeHeader(file []byte, version uint32) error {
	header, err := proto.Marshal(&modelv1.File{
		Magic:         magic,
		FormatVersion: &version,
		Size:          new(uint64(len(file) - headerSize)),
		Checksum:      new(crc32.Checksum(file[headerSize:], castagnoli)),
	})
	copy(file, header)
	return err
}

// Unmarshal reads and validates a model file. Its errors are of kind Invalid.
func Unmarshal(file []byte) (*Model, error) {
	if err := checkHeader(file); err != nil {
		return nil, err
	}
	m, err := decode(file)
	if err != nil {
		return nil, problem.Invalid.Errorf("the model file is not valid: %w", err)
	}
	return m, nil
}

func decode(file []byte) (*Model, error) {
	if err := checkDensity(file); err != nil {
		return nil, err
	}
	var decoded modelv1.File
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(file, &decoded); err != nil {
		return nil, err
	}
	m, err := fromContent(decoded.GetContent())
	if err != nil {
		return nil, err
	}
	return m, m.Validate()
}

// IsFile reports whether file starts as a model file does, however short it is.
func IsFile(file []byte) bool {
	return bytes.HasPrefix([]byte(Signature), file[:min(len(file), len(Signature))])
}

func checkHeader(file []byte) error {
	var header modelv1.File
	switch {
	case len(file) == 0:
		return problem.Invalid.Errorf("the model file is empty")
	case !IsFile(file):
		return problem.Invalid.Errorf("this is not an svmtree model file, or its first bytes are corrupt")
	case len(file) < headerSize:
		return problem.Invalid.Errorf("the model file is truncated: it has only %d bytes; copy or export it again", len(file))
	case proto.Unmarshal(file[:headerSize], &header) != nil || header.GetFormatVersion() == 0 || header.Size == nil || header.Checksum == nil:
		return problem.Invalid.Errorf("the model file is corrupt: its header is damaged; copy or export it again")
	case header.GetFormatVersion() > newestFormat:
		return problem.Invalid.Errorf("the model file has format version %d, which is newer than version %d that this svmtree reads; upgrade svmtree",
			header.GetFormatVersion(), newestFormat)
	}
	body := file[headerSize:]
	intact := crc32.Checksum(body, castagnoli) == header.GetChecksum()
	if size := uint64(len(body)); size < header.GetSize() && !intact {
		return problem.Invalid.Errorf("the model file is truncated: its last %d bytes are missing; copy or export it again", header.GetSize()-size)
	} else if size != header.GetSize() || !intact {
		return problem.Invalid.Errorf("the model file is corrupt: it does not match its size and checksum; copy or export it again")
	}
	return nil
}

// checkDensity keeps memory in proportion to the file. An empty message takes
// two bytes there and a hundred once decoded; in a real model each comes with
// at least six, as a constant feature does with its value in one vector.
func checkDensity(encoded []byte) error {
	const allowance, leastBytesEach = 1 << 16, 6
	if count := countMessages(encoded, new(modelv1.File).ProtoReflect().Descriptor()); count > allowance+len(encoded)/leastBytesEach {
		return fmt.Errorf("its %d bytes hold %d parts, so most of them are empty", len(encoded), count)
	}
	return nil
}

// countMessages counts the messages nested in an encoded one, without building
// them. It stops at a malformed field, which decoding then reports.
func countMessages(encoded []byte, message protoreflect.MessageDescriptor) (count int) {
	for len(encoded) > 0 {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); kind == protowire.BytesType && field != nil && field.Message() != nil {
			_, _, tag := protowire.ConsumeTag(encoded)
			nested, _ := protowire.ConsumeBytes(encoded[tag:])
			count += 1 + countMessages(nested, field.Message())
		}
		encoded = encoded[size:]
	}
	return count
}
