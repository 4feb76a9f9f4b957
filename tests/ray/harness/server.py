"""Direct calls to the server under test, through Ray's own message definitions."""

import os

import grpc
from google.protobuf import message_factory
from ray.core.generated import autoscaler_pb2, gcs_pb2, gcs_service_pb2

from harness.waiting import LIMIT_S, wait_until

METHODS = {
    f"{service.name}.{method.name}": method
    for module in (gcs_service_pb2, autoscaler_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def request_for(method, **fields):
    return message_factory.GetMessageClass(METHODS[method].input_type)(**fields)


def enum_name(message, field):
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return values[getattr(message, field)].name


def death_cause(actor_record):
    """The reason if the cause has one, such as RAY_KILL, and otherwise the cause's kind."""
    kind = actor_record.death_cause.WhichOneof("context")
    if kind == "actor_died_error_context":
        return enum_name(actor_record.death_cause.actor_died_error_context, "reason")
    return kind


class Server:
    """Methods are named `Service.Method`. Node ids are in hex, as Ray's Python has them."""

    def __init__(self, address, *, token=None, credentials=None):
        """The token is by default the suite's; an empty one is not sent."""
        self.address = address
        token = os.environ["RAY_AUTH_TOKEN"] if token is None else token
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        options = [
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 200),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        if credentials:
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._channel.close()

    def send(self, method, request, *, timeout=LIMIT_S, metadata=()):
        """Returns a future of the reply."""
        descriptor = METHODS[method]
        stub = self._channel.unary_unary(
            f"/{descriptor.containing_service.full_name}/{descriptor.name}",
            request_serializer=type(request).SerializeToString,
            response_deserializer=message_factory.GetMessageClass(
                descriptor.output_type
            ).FromString,
        )
        return stub.future(request, timeout=timeout, metadata=[*self._metadata, *metadata])

    def call(self, method, /, **fields):
        return self.send(method, request_for(method, **fields)).result()

    def cluster_id(self):
        return self.call("NodeInfoGcsService.GetClusterId").cluster_id

    def nodes(self):
        reply = self.call("NodeInfoGcsService.GetAllNodeInfo")
        return {node.node_id.hex(): node for node in reply.node_info_list}

    def live_nodes(self):
        alive = gcs_pb2.GcsNodeInfo.ALIVE
        return {key: node for key, node in self.nodes().items() if node.state == alive}

    def jobs(self):
        reply = self.call("JobInfoGcsService.GetAllJobInfo", skip_is_running_tasks_field=True)
        return {job.job_id.hex(): job for job in reply.job_info_list}

    def actor(self, actor):
        """Takes a handle, or an id for a test that must let the handle go out of scope."""
        actor_id = getattr(actor, "_actor_id", actor).binary()
        return self.call("ActorInfoGcsService.GetActorInfo", actor_id=actor_id).actor_table_data

    def group(self, group):
        return self.call(
            "PlacementGroupInfoGcsService.GetPlacementGroup", placement_group_id=group.id.binary()
        ).placement_group_table_data

    def bundle_nodes(self, group):
        """The node of each bundle, or "" where it has none."""
        nodes = [bundle.node_id for bundle in self.group(group).bundles]
        return [node.hex() if node.strip(b"\xff") else "" for node in nodes]

    def keys(self, prefix, namespace=b""):
        reply = self.call("InternalKVGcsService.InternalKVKeys", prefix=prefix, namespace=namespace)
        return set(reply.results)

    def wait_until_serving(self):
        wait_until(self.cluster_id, retry_on=grpc.RpcError)

    def wait_for_node(self, node_id, state):
        return _wait_for_state(lambda: self.nodes()[node_id], state)

    def wait_for_actor(self, actor, state):
        return _wait_for_state(lambda: self.actor(actor), state)

    def wait_for_group(self, group, state):
        return _wait_for_state(lambda: self.group(group), state)

    def wait_for_scheduling_state(self, group, state):
        wait_until(
            lambda: self.group(group).stats,
            lambda stats: enum_name(stats, "scheduling_state") == state,
        )

    def wait_for_job_end(self, job_id):
        return wait_until(lambda: self.jobs()[job_id], lambda job: job.is_dead)


def _wait_for_state(fetch, state):
    # A record that is not there reads as empty, and so as being in the first state.
    return wait_until(fetch, lambda found: found.ByteSize() and enum_name(found, "state") == state)
