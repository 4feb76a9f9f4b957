"""The kinds of Redis that Ray's own server accepts, besides one plain server."""

import subprocess

import pytest

from harness.children import head_flags, ray_start, run_driver
from harness.cluster import free_port
from harness.programs import use_cluster
from harness.redis import Redis
from harness.waiting import wait_until

HEAD = "RAYdefault@{RAYdefault@KV}:head"


def run_cluster(env):
    port = free_port()
    with ray_start(*head_flags(port), env=env):
        assert run_driver(f"127.0.0.1:{port}", use_cluster) == 1


def holds_a_cluster(redis):
    return "RAYdefault@KV" in redis.keys()  # noqa: SIM118


def test_redis_with_tls_and_client_certificates(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=redis.test"
    subprocess.run(
        [*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    port = free_port()
    files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    with Redis(tmp_path, "--tls-port", str(port), *files) as redis:
        run_cluster(
            {
                "RAY_REDIS_ADDRESS": f"rediss://127.0.0.1:{port}",
                "RAY_REDIS_CA_CERT": str(cert),
                "RAY_REDIS_CLIENT_CERT": str(cert),
                "RAY_REDIS_CLIENT_KEY": str(key),
                "RAY_REDIS_SERVER_NAME": "redis.test",
            }
        )
        assert holds_a_cluster(redis)


def test_a_sentinel_leads_to_its_primary(tmp_path, redis):
    config = tmp_path / "sentinel.conf"
    config.write_text(f"sentinel monitor main 127.0.0.1 {redis.port} 1\n")
    with Redis(tmp_path, "--sentinel", config=config) as sentinel:
        run_cluster({"RAY_REDIS_ADDRESS": sentinel.address})
    assert holds_a_cluster(redis)


@pytest.mark.gcsd_only
def test_a_node_of_a_redis_cluster_leads_to_the_one_with_the_slot(tmp_path):
    def member(name, bus):
        options = ["--cluster-config-file", name, "--cluster-port", str(bus)]
        return Redis(tmp_path, "--cluster-enabled", "yes", *options)

    bus = free_port()
    with member("owner", bus) as owner, member("other", free_port()) as other:
        owner.run("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
        other.run("CLUSTER", "MEET", "127.0.0.1", str(owner.port), str(bus))
        for node in (owner, other):
            wait_until(lambda node=node: "cluster_state:ok" in node.run("CLUSTER", "INFO"))
        run_cluster({"GCS_STORE": f"redis://{other.address}"})
        assert HEAD in owner.keys()  # noqa: SIM118
