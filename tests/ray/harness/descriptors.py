"""Reads protocol descriptors into forms that can be compared."""

import importlib
import pkgutil
import re
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from ray._private import services
from ray.core import generated


def installed_files():
    """Python has no module for the syncer, but the raylet carries its descriptor."""
    names = [found.name for found in pkgutil.iter_modules(generated.__path__)]
    encoded = [
        importlib.import_module(f"{generated.__name__}.{name}").DESCRIPTOR.serialized_pb
        for name in names
        if name.endswith("_pb2")
    ]
    program = Path(services.RAYLET_EXECUTABLE).read_bytes()
    pattern = rb"\n.src/ray/protobuf/ray_syncer\.proto\x12.*?b\x06proto3"
    encoded.append(re.search(pattern, program, re.DOTALL).group())
    return [FileDescriptorProto.FromString(one) for one in encoded]


def _short(name):
    return re.sub(r"^\.?(ray\.rpc(\.from_\w+)?\.)?", "", name)


def _type_of(field, message):
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return f"map<{', '.join(_type_of(part, entry) for part in entry.field)}>"
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    label = "repeated " if field.label == FieldDescriptorProto.LABEL_REPEATED else ""
    return label + (_short(field.type_name) or scalar)


def _declarations(scope, container, messages):
    for enum in container.enum_type:
        yield f"{scope}.{enum.name}", ("enum",)
        for value in enum.value:
            yield f"{scope}.{enum.name}.{value.name}", (value.number, value.name)
    for message in messages:
        if message.options.map_entry:
            continue
        name = f"{scope}.{message.name}"
        yield name, ("message",)
        for field in message.field:
            facts = field.number, _type_of(field, message), field.HasField("oneof_index")
            yield f"{name}.{field.name}", facts
        yield from _declarations(name, message, message.nested_type)


def catalogue(files):
    """What must be the same about each thing in the files, by its name. For a field or an enum's
    value, that begins with its number and its type or name."""
    found = {}
    for file in files:
        found.update(_declarations(file.package, file, file.message_type))
        for service in file.service:
            found[f"{file.package}.{service.name}"] = ("service",)
            for method in service.method:
                found[f"{file.package}.{service.name}.{method.name}"] = (
                    _short(method.input_type),
                    _short(method.output_type),
                    method.client_streaming,
                    method.server_streaming,
                )
    return {_short(name): facts for name, facts in found.items()}


def scope_of(name):
    return name.rpartition(".")[0]


def fields_within(known, roots):
    """The type of each field in these messages and all that they contain, by scope and number."""
    types, scopes = {}, list(roots)
    for scope in scopes:
        for name, facts in known.items():
            if scope_of(name) == scope and isinstance(facts[0], int):
                types[scope, facts[0]] = facts[1]
                contained = set(re.findall(r"[\w.]+", facts[1])) & known.keys()
                scopes += contained - set(scopes)
    return types
