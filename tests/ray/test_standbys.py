"""A cluster outlives its leading server, its Redis primary and its whole head node."""

import re
import signal
from subprocess import CalledProcessError

import pytest
import ray
from ray._common.utils import reset_ray_address
from ray._private import services
from ray.experimental import internal_kv

from harness.children import Child, head_flags, ray_start, run_driver
from harness.cluster import NAMESPACE, Cluster, free_port
from harness.programs import Counter, use_cluster
from harness.server import Server
from harness.standbys import Balancer, Standby, Workload, join, port_of, watched_redis
from harness.waiting import get, wait_for_value, wait_until

pytestmark = pytest.mark.gcsd_only

SESSION_FIELD = "@namespace_session:session_name"


@pytest.mark.core
def test_actors_are_created_through_the_deaths_of_the_leader_and_of_redis(tmp_path, monkeypatch):
    with watched_redis(tmp_path) as (primary, replica, store):
        monkeypatch.setenv("GCS_STORE", store)
        with (
            Cluster(num_cpus=0) as cluster,
            Standby(tmp_path, store) as standby,
            Balancer(port_of(cluster.address), standby.port) as balancer,
            Server(balancer.address) as server,
            join(balancer.address, "a"),
            join(balancer.address, "b"),
        ):
            ray.init(address=balancer.address, namespace=NAMESPACE)
            workload = Workload()
            try:
                workload.wait_for_progress()
                cluster.kill_server()
                standby.wait_for_output("serving")
                workload.wait_for_progress()
                cluster.start_server()
                primary.kill()
                # The Sentinel closes the clients' connections as it promotes the replica.
                wait_until(
                    lambda: "role:master" in replica.run("INFO", "replication"),
                    retry_on=CalledProcessError,
                )
                workload.wait_for_progress()
            finally:
                workload.stop()

            # What a server then reads from Redis has to be whole too.
            cluster.kill_server()
            standby.kill()
            cluster.start_server()
            for name in workload.created:
                assert get(ray.get_actor(name).add.remote()) == 2
                assert internal_kv._internal_kv_get(name.encode()) == b"made"
            assert len(server.live_nodes()) == len(server.nodes()) == 3
            ray.shutdown()


def start_counter():
    actor = Counter.options(name="actor", lifetime="detached", resources={"a": 1}).remote()
    return get(actor.add.remote())


def count_on():
    assert use_cluster() == 1
    return get(ray.get_actor("actor").add.remote())


@pytest.mark.parametrize("variable", ["RAY_REDIS_ADDRESS", "GCS_STORE"])
def test_a_standby_leads_without_the_head_and_a_returning_head_joins_it(variable, tmp_path, redis):
    store = f"redis://{redis.address}"
    env = {variable: store}
    port = free_port()
    with (
        ray_start(*head_flags(port), env=env) as head,
        Standby(tmp_path, store) as standby,
        Balancer(port, standby.port) as balancer,
        Server(f"127.0.0.1:{standby.port}") as server,
        join(balancer.address, "a"),
    ):
        assert run_driver(balancer.address, start_counter) == 1
        config = server.call("InternalKVGcsService.GetInternalConfig").config
        head.kill()
        reset_ray_address()
        standby.wait_for_output("serving")
        wait_for_value(lambda: len(server.live_nodes()), 1)
        assert server.call("InternalKVGcsService.GetInternalConfig").config == config
        assert run_driver(balancer.address, count_on) == 2

        with ray_start(*head_flags(port), env=env):
            assert run_driver(f"127.0.0.1:{port}", count_on) == 3
            assert len(server.live_nodes()) == 2
            standby.process.send_signal(signal.SIGTERM)
            assert standby.wait() == 0
            assert run_driver(f"127.0.0.1:{port}", count_on) == 4


def test_an_emptied_redis_gets_the_session_name_again(redis):
    with Cluster(redis=redis):
        name = wait_until(lambda: redis.run("HGET", "RAYdefault@KV", SESSION_FIELD))
        redis.run("FLUSHALL")
        wait_for_value(lambda: redis.run("HGET", "RAYdefault@KV", SESSION_FIELD), name)


@pytest.mark.core
@pytest.mark.ray(since=52)
def test_a_standby_with_the_wrong_token_says_so_and_never_leads(tmp_path, redis, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    port = free_port()
    store = f"redis://{redis.address}"
    (tmp_path / "gcsd").symlink_to(services.GCS_SERVER_EXECUTABLE)
    (tmp_path / "token").write_text("another")
    command = [tmp_path / "gcsd", "--listen=127.0.0.1:0", f"--store={store}"]
    with (
        ray_start(*head_flags(port), env={"GCS_STORE": store}),
        Server(f"127.0.0.1:{port}") as server,
    ):
        wait_until(server.live_nodes)
        for flags, cause in (
            ([f"--token-file={tmp_path / 'token'}"], "refuses this server's token"),
            ([], "token"),
        ):
            with Child([*command, *flags]) as standby:
                wait_until(lambda: re.search("will not lead|standing by", standby.output()))
                assert re.search(f"will not lead: .*{cause}", standby.output())
                assert standby.wait() == 1
