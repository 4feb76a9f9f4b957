"""Checks every name, number and type in proto/ray against the installed release's own."""

import importlib
import os
import pkgutil
import re
from pathlib import Path

import pytest
import ray
from google.protobuf.descriptor_pb2 import (
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)
from ray._private import services
from ray.core import generated

pytestmark = pytest.mark.core

RELEASE = tuple(int(part) for part in ray.__version__.split(".")[:2])

# What only some releases have, with all that is declared inside it.
ONLY_OLDER = {
    "CancelResourceReserveReply",
    "CancelResourceReserveRequest",
    "InternalPubSubGcsService",
    "JobInfoGcsService.ReportJobError",
    "NodeManagerService.CancelResourceReserve",
}
FROM_2_61 = {"autoscaler.ClusterResourceState.placement_group_load"}
ONLY_NEWER = {
    "ActorTableData.fallback_strategy",
    "ActorTableData.labels",
    "ActorTableData.previous_incarnations",
    "CheckAliveReply.is_leader",
    "ControlPlanePubSubGcsService",
    "NodeManagerService.RemovePlacementGroupBundles",
    "ObservabilityPubSubService",
    "PlacementGroupSpec.topology_strategy",
    "PlacementGroupTableData.topology_assignments",
    "PlacementGroupTableData.topology_strategy",
    "PreviousActorIncarnation",
    "RemovePlacementGroupBundlesReply",
    "RemovePlacementGroupBundlesRequest",
    "RequestWorkerLeaseReply.SchedulingFailureType.SCHEDULING_CANCELLED_WORKER_STARTUP_FAILED",
    "TaskInfoEntry.fallback_strategy",
    "TaskInfoEntry.is_detached_actor",
    "WorkerTableData.job_id",
    "autoscaler.AutoscalerStateService.ResizeRayletResourceInstances",
    "autoscaler.BundleSelector.locality_requirement",
    "autoscaler.LocalityConstraint",
    "autoscaler.LocalityRequirement",
    "autoscaler.ResizeRayletResourceInstancesReply",
    "autoscaler.ResizeRayletResourceInstancesRequest",
    "events.ActorTaskDefinitionEvent.fallback_strategy",
    "events.ActorTaskDefinitionEvent.is_detached_actor",
    "events.TaskDefinitionEvent.fallback_strategy",
    "events.TaskDefinitionEvent.is_detached_actor",
}
# An enum whose values differ between releases is read as its number.
READ_AS_NUMBERS = {"PubMessage.channel_type", "Command.channel_type"}


def short(name):
    return re.sub(r"^\.?ray\.rpc(\.from_\w+)?\.", "", name)


def describe_field(field, message):
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return field.number, "map", [describe_field(part, entry) for part in entry.field]
    kind = short(field.type_name) or FieldDescriptorProto.Type.Name(field.type)
    label = FieldDescriptorProto.Label.Name(field.label)
    return field.number, label, kind, field.HasField("oneof_index")


def declarations(scope, container, messages):
    """Yields the name of each thing in a file or message, and what must be the same about it."""
    for enum in container.enum_type:
        yield f"{scope}.{enum.name}", ("enum",)
        for value in enum.value:
            yield f"{scope}.{enum.name}.{value.name}", (value.number,)
    for message in messages:
        if message.options.map_entry:
            continue
        name = f"{scope}.{message.name}"
        yield name, ("message",)
        for field in message.field:
            yield f"{name}.{field.name}", describe_field(field, message)
        yield from declarations(name, message, message.nested_type)


def catalogue(files):
    found = {}
    for file in files:
        found.update(declarations(file.package, file, file.message_type))
        for service in file.service:
            found[f"{file.package}.{service.name}"] = ("service",)
            for method in service.method:
                found[f"{file.package}.{service.name}.{method.name}"] = (
                    short(method.input_type),
                    short(method.output_type),
                    method.client_streaming,
                    method.server_streaming,
                )
    return {short(name): facts for name, facts in found.items()}


def syncer_file():
    """Python has no module for the syncer, but the raylet carries its descriptor."""
    program = Path(services.RAYLET_EXECUTABLE).read_bytes()
    pattern = rb"\n.src/ray/protobuf/ray_syncer\.proto\x12.*?b\x06proto3"
    return FileDescriptorProto.FromString(re.search(pattern, program, re.DOTALL).group())


@pytest.fixture(scope="module")
def theirs():
    names = [found.name for found in pkgutil.iter_modules(generated.__path__)]
    modules = [
        importlib.import_module(f"{generated.__name__}.{name}")
        for name in names
        if name.endswith("_pb2")
    ]
    files = [FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb) for module in modules]
    return catalogue([*files, syncer_file()])


@pytest.fixture(scope="module")
def ours():
    files = FileDescriptorSet.FromString(Path(os.environ["GCS_RAY_DESCRIPTORS"]).read_bytes()).file
    other_numbers = "ray.rpc.from_2_54" if RELEASE >= (2, 57) else "ray.rpc.from_2_57"
    rays = [file for file in files if file.package.startswith("ray.")]
    return catalogue(file for file in rays if file.package != other_numbers)


def test_what_both_declare_is_the_same(ours, theirs):
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 900
    differences = {name for name in shared if ours[name] != theirs[name]}
    assert differences == READ_AS_NUMBERS
    assert all(ours[name][0] == theirs[name][0] for name in READ_AS_NUMBERS)


def test_what_this_release_lacks_is_known_and_its_numbers_are_free(ours, theirs):
    lacking = {name for name in ours.keys() - theirs.keys() if name.rpartition(".")[0] not in ours}
    lacking |= {name for name in ours.keys() - theirs.keys() if name.rpartition(".")[0] in theirs}
    expected = ONLY_NEWER if RELEASE < (2, 55) else ONLY_OLDER
    assert lacking == expected | (FROM_2_61 if RELEASE < (2, 61) else set())
    numbers = {(name.rpartition(".")[0], facts[0]) for name, facts in theirs.items()}
    for name in lacking:
        if isinstance(number := ours[name][0], int):
            assert (name.rpartition(".")[0], number) not in numbers, name


def test_every_method_of_rays_server_is_declared(ours, theirs):
    served = re.compile(r"(\w+GcsService|ObservabilityPubSubService|autoscaler\.\w+Service)\.\w+")
    methods = {name for name in theirs if served.fullmatch(name)}
    assert len(methods) > 50
    assert methods - ours.keys() == set()
