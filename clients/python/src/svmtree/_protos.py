"""The API's messages, built at run time from protos.binpb, which "make generate" writes.

Unlike generated code, a descriptor set suits every protobuf release, and in a pool of its own it cannot clash with
another package's messages.
"""

from functools import cache
from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, text_format

Message: TypeAlias = Any  # the classes do not exist until run time

# google.rpc.Status, as far as it holds an error's details.
_STATUS = """
name: "status.proto" package: "google.rpc" syntax: "proto3"
message_type {
  name: "Status"
  field { name: "details" number: 3 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Any" }
}
message_type {
  name: "Any"
  field { name: "type_url" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
  field { name: "value" number: 2 label: LABEL_OPTIONAL type: TYPE_BYTES }
}
"""

_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_STATUS, descriptor_pb2.FileDescriptorProto()))
for _file in descriptor_pb2.FileDescriptorSet.FromString((files("svmtree") / "protos.binpb").read_bytes()).file:
    _pool.Add(_file)

SERVICE = _pool.FindServiceByName("svmtree.v1.SVMTreeService")


@cache
def message_class(full_name: str) -> type[Message]:
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(full_name))


def enum_word(message: Message, field: str) -> str:
    """Returns an enum field as a user writes it: "squared-hinge" for LOSS_SQUARED_HINGE."""
    number = getattr(message, field)
    return next((word for word, value in enum_words(message, field).items() if value == number), "")


def enum_words(message: Message, field: str) -> dict[str, int]:
    unspecified, *values = message.DESCRIPTOR.fields_by_name[field].enum_type.values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower().replace("_", "-"): value.number for value in values}


def as_dict(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def optional(message: Message, field: str) -> float | None:
    return float(getattr(message, field)) if message.HasField(field) else None
