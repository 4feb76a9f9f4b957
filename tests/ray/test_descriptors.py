"""Checks every name, number and type in proto/ray against the installed release's own."""

import os
import re
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from harness.descriptors import catalogue, fields_within, installed_files, scope_of
from harness.release import MINOR

pytestmark = [pytest.mark.core, pytest.mark.smoke]

NEWEST = 61
STORED_FIELDS = Path(__file__).parents[2] / "proto/ray/stored_fields.txt"
# The server keeps these as Ray encodes them.
STORED = ["ActorTableData", "GcsNodeInfo", "JobTableData", "TaskSpec", "WorkerTableData"]
# The first release that stores each as the newest does. proto/ray_release.cc refuses a store from
# the other side of these.
STORED_SINCE = {
    ("TaskSpec", 43): 52,
    ("ObjectReference", 4): 54,
    ("TaskArg", 6): 54,
    ("TaskSpec", 44): 54,
}

# Their types differ between releases, so we declare a number or bytes.
READ_RAW = {
    "Command.channel_type",
    "LeaseSpec.label_selector",
    "PubMessage.channel_type",
    "TaskSpec.label_selector",
}
# The syncer's stream carried single messages.
DIFFERS_BEFORE = {"syncer.RaySyncer.StartSync": 53}

# What only some releases have, with all that is declared inside it.
REMOVED_IN = {
    56: {
        "CancelResourceReserveReply",
        "CancelResourceReserveRequest",
        "InternalPubSubGcsService",
        "JobInfoGcsService.ReportJobError",
        "NodeManagerService.CancelResourceReserve",
    },
}
ADDED_IN = {
    51: {
        "GcsNodeAddressAndLiveness",
        "GetAllNodeAddressAndLivenessReply",
        "GetAllNodeAddressAndLivenessRequest",
        "NodeInfoGcsService.GetAllNodeAddressAndLiveness",
        "events.NodeLifecycleEvent.AliveSubState",
        "events.NodeLifecycleEvent.StateTransition.alive_sub_state",
        "events.RayEvent.task_lifecycle_event",
        "events.TaskLifecycleEvent",
    },
    52: {
        "FallbackStrategy",
        "KillLocalActorReply",
        "KillLocalActorRequest",
        "LeaseSpec.fallback_strategy",
        "NodeManagerService.KillLocalActor",
        "TaskSpec.fallback_strategy",
    },
    53: {"syncer.RaySyncMessageBatch"},
    54: {
        "GcsNodeInfo.metrics_agent_port",
        "GetAllNodeInfoRequest.NodeSelector.is_head_node",
        "events.ActorDefinitionEvent.call_site",
        "events.ActorLifecycleEvent.RestartReason",
        "events.ActorLifecycleEvent.StateTransition.pid",
        "events.ActorLifecycleEvent.StateTransition.port",
        "events.ActorLifecycleEvent.StateTransition.repr_name",
        "events.ActorLifecycleEvent.StateTransition.restart_reason",
        "events.ActorTaskDefinitionEvent.call_site",
        "events.ActorTaskDefinitionEvent.label_selector",
        "events.NodeDefinitionEvent.hostname",
        "events.NodeDefinitionEvent.instance_id",
        "events.NodeDefinitionEvent.instance_type_name",
        "events.NodeDefinitionEvent.node_name",
        "events.RayEvent.node_id",
        "events.TaskDefinitionEvent.call_site",
        "events.TaskDefinitionEvent.label_selector",
        "events.TaskLifecycleEvent.TaskLogInfo",
        "events.TaskLifecycleEvent.actor_repr_name",
        "events.TaskLifecycleEvent.is_debugger_paused",
        "events.TaskLifecycleEvent.task_log_info",
    },
    55: {
        "ActorTableData.fallback_strategy",
        "ActorTableData.labels",
        "RequestWorkerLeaseReply.SchedulingFailureType.SCHEDULING_CANCELLED_WORKER_STARTUP_FAILED",
        "TaskInfoEntry.fallback_strategy",
        "autoscaler.AutoscalerStateService.ResizeRayletResourceInstances",
        "autoscaler.ResizeRayletResourceInstancesReply",
        "autoscaler.ResizeRayletResourceInstancesRequest",
        "events.ActorDefinitionEvent.ref_ids",
        "events.ActorTaskDefinitionEvent.fallback_strategy",
        "events.TaskDefinitionEvent.fallback_strategy",
    },
    56: {
        "ControlPlanePubSubGcsService",
        "NodeManagerService.RemovePlacementGroupBundles",
        "ObservabilityPubSubService",
        "RemovePlacementGroupBundlesReply",
        "RemovePlacementGroupBundlesRequest",
        "TaskInfoEntry.is_detached_actor",
        "autoscaler.BundleSelector.locality_requirement",
        "autoscaler.LocalityConstraint",
        "autoscaler.LocalityRequirement",
        "events.ActorTaskDefinitionEvent.is_detached_actor",
        "events.TaskDefinitionEvent.is_detached_actor",
    },
    57: {
        "PlacementGroupSpec.topology_strategy",
        "PlacementGroupTableData.topology_assignments",
        "PlacementGroupTableData.topology_strategy",
    },
    58: {
        "WorkerTableData.job_id",
        "WorkerTableData.memory_used_bytes_at_death",
        "events.RayEvent.EventType.WORKER_DEFINITION_EVENT",
        "events.RayEvent.EventType.WORKER_LIFECYCLE_EVENT",
        "events.RayEvent.worker_definition_event",
        "events.RayEvent.worker_lifecycle_event",
        "events.WorkerDefinitionEvent",
        "events.WorkerLifecycleEvent",
    },
    59: {"CheckAliveReply.is_leader"},
    60: {"ActorTableData.previous_incarnations", "PreviousActorIncarnation"},
    61: {"autoscaler.ClusterResourceState.placement_group_load"},
}
# Fields of ours whose numbers a release uses under another name.
RENAMED_FROM = {
    # Its map of states is encoded as the list of transitions is.
    "events.RayEvent.task_lifecycle_event": "events.RayEvent.task_execution_event",
    # These two are in group_2_56.proto.
    "PlacementGroupTableData.topology_assignments": (
        "PlacementGroupTableData.label_domain_assignments"
    ),
    "PlacementGroupTableData.topology_strategy": "PlacementGroupTableData.label_domain_key",
}


def is_for_this_release(file):
    span = re.search(r"\.from_2_(\d+)(?:_to_2_(\d+))?$", file.package)
    return not span or int(span[1]) <= MINOR <= int(span[2] or MINOR)


@pytest.fixture(scope="module")
def theirs():
    return catalogue(installed_files())


@pytest.fixture(scope="module")
def ours():
    files = FileDescriptorSet.FromString(Path(os.environ["GCS_RAY_DESCRIPTORS"]).read_bytes()).file
    used = [file for file in files if file.package.startswith(("ray.", "opencensus."))]
    # What is declared for particular releases comes last, and so prevails.
    return catalogue(sorted(filter(is_for_this_release, used), key=lambda one: len(one.package)))


def test_what_both_declare_is_the_same(ours, theirs):
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 900
    differences = {name for name in shared if ours[name] != theirs[name]}
    # selector_2_50.proto has the task's selector as the first two releases do.
    raw = READ_RAW - ({"TaskSpec.label_selector"} if MINOR < 52 else set())
    assert differences == raw | {name for name, minor in DIFFERS_BEFORE.items() if minor > MINOR}
    assert all(ours[name][0] == theirs[name][0] for name in READ_RAW)


def test_what_this_release_lacks_is_known_and_its_numbers_are_free(ours, theirs):
    def outermost(names):
        return {name for name in names if scope_of(name) not in ours or scope_of(name) in theirs}

    lacking = outermost(ours.keys() - theirs.keys())
    expected = [names for minor, names in ADDED_IN.items() if minor > MINOR]
    expected += [names for minor, names in REMOVED_IN.items() if minor <= MINOR]
    assert lacking == outermost(set().union(*expected))
    by_number = {(scope_of(name), facts[0]): name for name, facts in theirs.items()}
    for name in lacking:
        if isinstance(number := ours[name][0], int):
            assert by_number.get((scope_of(name), number)) in (None, RENAMED_FROM.get(name)), name


def test_every_method_of_rays_server_is_declared(ours, theirs):
    served = re.compile(r"(\w+GcsService|ObservabilityPubSubService|autoscaler\.\w+Service)\.\w+")
    methods = {name for name in theirs if served.fullmatch(name)}
    assert len(methods) > 50
    assert methods - ours.keys() == set()


def test_stored_fields_differ_from_the_newest_only_where_that_is_known(theirs, tmp_path):
    types = fields_within(theirs, STORED)
    types |= {(scope_of(name), theirs[name][0]): theirs[name][1] for name in READ_RAW}
    lines = [f"{scope} {number} {kind}\n" for (scope, number), kind in sorted(types.items())]
    listed = [line for line in STORED_FIELDS.read_text().splitlines(True) if line[0] != "#"]
    if MINOR == NEWEST:
        (tmp_path / "stored_fields.txt").write_text("".join(lines))
        assert listed == lines, f"the right lines are in {tmp_path}"
    newest = {(scope, int(number)): kind for scope, number, kind in map(parse, listed)}
    stored = fields_within(theirs, STORED).keys() & newest.keys()
    assert len(stored) > 200
    differences = {field for field in stored if types[field] != newest[field]}
    assert differences == {field for field, minor in STORED_SINCE.items() if minor > MINOR}


def parse(line):
    return line.strip().split(" ", 2)
