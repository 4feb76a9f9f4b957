"""Ray reads these settings once in a process, so each cluster and driver here is a child."""

import re
import subprocess

import grpc
import pytest
from ray._private import services

from harness.children import Child, head_flags, node_flags, ray_start, run_driver
from harness.cluster import free_port
from harness.gcsctl import run_gcsctl
from harness.programs import Counter, in_group, placed
from harness.server import METHODS, Server, request_for
from harness.waiting import get, wait_until

TOKEN = "the-token-of-this-cluster"
TOKEN_ENV = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": TOKEN}


def run_actor_in_group_on_joined_node():
    """Needs the server's calls to raylets and workers, and its relay between raylets."""
    group = placed([{"joined": 1}])
    actor = Counter.options(resources={"joined": 1}, **in_group(group)).remote()
    return get(actor.where.remote())


def two_nodes(env):
    port = free_port()
    address = f"127.0.0.1:{port}"
    with (
        ray_start(*head_flags(port), env=env),
        ray_start(f"--address={address}", '--resources={"joined": 1}', *node_flags(), env=env),
    ):
        yield address


def status_of(server, method="NodeInfoGcsService.GetClusterId"):
    return server.send(method, request_for(method)).code()


@pytest.mark.ray(since=52)
class TestToken:
    @pytest.fixture(scope="class")
    @classmethod
    def address(cls):
        yield from two_nodes(TOKEN_ENV)

    @pytest.mark.core
    def test_a_driver_with_the_token_runs_actors_in_groups(self, address):
        node_id = run_driver(address, run_actor_in_group_on_joined_node, env=TOKEN_ENV)
        with Server(address, token=TOKEN) as server:
            assert not server.live_nodes()[node_id].is_head_node

    @pytest.mark.core
    @pytest.mark.parametrize("token", ["", "another-token", TOKEN[:-1], TOKEN + "x"])
    def test_every_method_refuses_a_caller_without_the_token(self, address, token):
        with Server(address, token=token) as server:
            codes = {method: status_of(server, method) for method in METHODS}
        assert codes == dict.fromkeys(METHODS, grpc.StatusCode.UNAUTHENTICATED)

    @pytest.mark.gcsd_only
    def test_gcsctl_needs_the_token_too(self, address):
        assert run_gcsctl(address, "nodes", "list", token=TOKEN).returncode == 0
        for token in ("", "another-token"):
            refused = run_gcsctl(address, "nodes", "list", token=token)
            assert (refused.returncode != 0, refused.stdout) == (True, b"")


def make_certificates(directory):
    """Returns the paths of an authority's certificate, and of a key and certificate under it."""

    def issue(name, *options):
        new_key = ["-newkey", "rsa:2048", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *new_key, "-days", "2", "-subj", f"/CN={name}"]
        command += ["-out", f"{name}.crt", *options]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)

    issue("authority")
    issue(
        "node",
        *("-CA", "authority.crt", "-CAkey", "authority.key"),
        *("-addext", "basicConstraints=CA:FALSE"),
        *("-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
    )
    return [directory / name for name in ("authority.crt", "node.key", "node.crt")]


def credentials(*paths):
    return grpc.ssl_channel_credentials(*(path.read_bytes() for path in paths))


class TestTls:
    @pytest.fixture(scope="class")
    @classmethod
    def files(cls, tmp_path_factory):
        return make_certificates(tmp_path_factory.mktemp("tls"))

    @pytest.fixture(scope="class")
    @classmethod
    def env(cls, files):
        names = ("RAY_TLS_CA_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_SERVER_CERT")
        return {"RAY_USE_TLS": "1", **dict(zip(names, map(str, files), strict=True))}

    @pytest.fixture(scope="class")
    @classmethod
    def address(cls, env):
        yield from two_nodes(env)

    def test_a_driver_with_a_certificate_runs_actors_in_groups(self, address, env, files):
        node_id = run_driver(address, run_actor_in_group_on_joined_node, env=env)
        with Server(address, credentials=credentials(*files)) as server:
            assert not server.live_nodes()[node_id].is_head_node
            # The job's end frees the bundle, which takes another call to the raylet.
            method = "NodeResourceInfoGcsService.GetAllAvailableResources"
            wait_until(
                lambda: server.call(method).resources_list,
                lambda nodes: any(node.resources_available.get("joined") for node in nodes),
            )

    @pytest.mark.gcsd_only
    @pytest.mark.parametrize("has_tls", [False, True], ids=["no TLS", "another authority"])
    def test_a_server_that_the_raylets_shut_out_never_leads(self, env, tmp_path, has_tls):
        port = free_port()
        store = f"disk:{tmp_path / 'store'}"
        (tmp_path / "gcsd").symlink_to(services.GCS_SERVER_EXECUTABLE)
        command = [tmp_path / "gcsd", "--listen=127.0.0.1:0", f"--store={store}"]
        if has_tls:
            flags = ("--tls-client-ca", "--tls-key", "--tls-cert")
            files = zip(flags, make_certificates(tmp_path), strict=True)
            command += [f"{flag}={path}" for flag, path in files]
        with (
            ray_start(*head_flags(port), env=env | {"GCS_STORE": store}) as head,
            ray_start(f"--address=127.0.0.1:{port}", *node_flags(), env=env),
            Child(command) as standby,
        ):
            standby.wait_for_output("waiting for the store")
            head.kill()
            wait_until(lambda: re.search("will not lead|serving", standby.output()))
            assert re.search("will not lead: .*(TLS|handshake)", standby.output())
            assert standby.wait() == 1

    def test_a_caller_without_tls_is_refused(self, address):
        with Server(address) as server:
            assert status_of(server) == grpc.StatusCode.UNAVAILABLE

    def test_a_caller_without_a_certificate_is_refused(self, address, files):
        with Server(address, credentials=credentials(files[0])) as server:
            assert status_of(server) == grpc.StatusCode.UNAVAILABLE

    def test_a_certificate_from_another_authority_is_refused(self, address, files, tmp_path):
        _, key, certificate = make_certificates(tmp_path)
        with Server(address, credentials=credentials(files[0], key, certificate)) as server:
            assert status_of(server) == grpc.StatusCode.UNAVAILABLE
