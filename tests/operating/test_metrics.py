import json
import re
import socket
import ssl

import pytest

from harness.programs import LIMIT_S, attempt, free_port, run, wait_until


def scrape(server):
    status, text = server.get("/metrics")
    assert status == 200
    samples = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}


@pytest.fixture
def used(start, tmp_path):
    archives = (f"--{kind}-to=file://{tmp_path}/{kind}" for kind in ("checkpoint", "history"))
    server = start("--store=disk:data", *archives)
    for line in ("kv put a 1", "kv put b 2", "nodes register n", "nodes register m"):
        server.ctl(line)
    server.ctl("nodes unregister m")
    server.ctl("checkpoint create")
    assert server.attempt("kv get absent").returncode == 3
    return server


def test_the_metrics_tell_what_has_happened(used):
    samples = scrape(used)
    expected = {
        'gcs_requests_total{method="gcs.v1.KeyValueService.Put",code="OK"}': 2,
        'gcs_requests_total{method="gcs.v1.KeyValueService.Get",code="NOT_FOUND"}': 1,
        'gcs_request_duration_seconds_count{method="gcs.v1.KeyValueService.Put"}': 2,
        'gcs_table_rows{table="keys"}': 2,
        'gcs_entities{table="nodes",state="ALIVE"}': 1,
        'gcs_entities{table="nodes",state="DEAD"}': 1,
        "gcs_leader": 1,
        "gcs_storage_healthy": 1,
        "gcs_checkpoint_failing": 0,
        "gcs_history_failing": 0,
        "gcs_history_gaps_total": 0,
        "gcs_subscriber_lag_changes": 0,
    }
    assert {name: samples.get(name) for name in expected} == expected
    assert samples["gcs_commit_rows_sum"] >= samples["gcs_commit_duration_seconds_count"] >= 5
    assert samples['gcs_table_bytes{table="keys"}'] > 0
    assert samples["gcs_checkpoint_age_seconds"] >= 0


def test_promtool_takes_the_metrics_and_the_rules_which_name_no_others(used, prefix):
    run("promtool", "check", "metrics", input=used.get("/metrics")[1])
    rules = prefix / "share/gcs/alerts.yml"
    assert "SUCCESS" in run("promtool", "check", "rules", rules)
    named = set(re.findall(r"gcs_\w+", rules.read_text()))
    assert named <= {name.partition("{")[0] for name in scrape(used)}


def test_the_grafana_board_has_valid_queries_of_metrics_that_exist(used, prefix, tmp_path):
    panels = json.loads((prefix / "share/gcs/grafana.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [{"record": "r", "expr": text.replace("$__rate_interval", "1m")} for text in queries]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "g", "rules": rules}]}))
    assert "SUCCESS: 21 rules" in run("promtool", "check", "rules", "--lint=none", "rules.json")
    named = set(re.findall(r"(?:gcs|process)_\w+", " ".join(queries)))
    assert named <= {name.partition("{")[0] for name in scrape(used)}


def test_the_alert_for_a_lost_leader_fires_when_the_last_server_is_gone(prefix, tmp_path):
    (tmp_path / "test.yml").write_text(f"""
        rule_files: [{prefix}/share/gcs/alerts.yml]
        tests:
          - interval: 1m
            input_series:
              - {{series: 'gcs_leader{{job="j"}}', values: '1 1 1 stale'}}
              - {{series: 'gcs_ready{{job="j"}}', values: '1 1 1 stale'}}
            alert_rule_test:
              - {{eval_time: 2m, alertname: GcsHasNoLeader, exp_alerts: []}}
              - eval_time: 5m
                alertname: GcsHasNoLeader
                exp_alerts:
                  - exp_labels: {{job: j, severity: critical}}
                    exp_annotations: {{summary: No server of j is answering calls.}}
    """)
    assert "SUCCESS" in run("promtool", "test", "rules", "test.yml")


def test_a_standby_is_ready_but_not_as_the_leader(start, redis):
    leader = start(redis)
    leader.ctl("kv put k v")
    standby = start(redis)
    wait_until(lambda: standby.get("/readyz")[0] == 200)
    assert (leader.get("/readyz?leader")[0], standby.get("/readyz?leader")[0]) == (200, 503)
    assert (scrape(leader)["gcs_leader"], scrape(standby)["gcs_leader"]) == (1, 0)
    leader.process.terminate()
    wait_until(lambda: standby.get("/readyz?leader")[0] == 200)


def test_a_server_that_only_joins_leaves_an_empty_store_to_another(start, redis):
    joiner = start(redis, "--only-join")
    joiner.await_log("holds no cluster yet")
    assert (joiner.get("/healthz")[0], joiner.get("/readyz")[0]) == (200, 503)
    founder = start(redis)
    joiner.await_log(f"standing by .* {founder.address}")


def test_a_server_without_its_store_is_alive_but_not_ready(start):
    server = start(f"--store=redis://127.0.0.1:{free_port()}", "--wait-for-store=1h")
    wait_until(lambda: "waiting for its store" in server.get("/readyz")[1])
    assert (server.get("/healthz")[0], server.get("/readyz")[0]) == (200, 503)
    assert scrape(server)["gcs_storage_healthy"] == 0


def test_data_needs_a_token_and_probes_do_not(guarded):
    guarded.ctl("status")
    for path in ("/metrics", "/page/overview", "/page/records?table=nodes", "/page/changes"):
        tokens = (None, "wrong", "secret-read", "secret-full")
        assert [guarded.get(path, token)[0] for token in tokens] == [401, 401, 200, 200]
    assert [guarded.get(path)[0] for path in ("/", "/healthz", "/readyz")] == [200, 200, 200]


def test_with_tls_data_needs_a_client_certificate(start):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-nodes", *subject, "-keyout", "key", "-out", "cert")
    server = start("--tls-cert=cert", "--tls-key=key", "--tls-client-ca=cert")
    server.tls = ssl.create_default_context(cafile="cert")
    assert (server.get("/healthz")[0], server.get("/metrics")[0]) == (200, 401)
    server.tls.load_cert_chain("cert", "key")
    assert server.get("/metrics")[0] == 200


@pytest.mark.parametrize("piece", [b"x" * 65536, b"x"], ids=["endless", "slow"])
def test_a_request_that_never_ends_is_cut_off(server, piece):
    port = int(server.url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), timeout=LIMIT_S) as connection:

        def is_cut_off():
            try:
                connection.sendall(piece)
            except ConnectionError:
                return True
            return False

        wait_until(is_cut_off)
    assert server.get("/healthz")[0] == 200


def test_bad_requests_are_refused(server):
    server.ctl("status")
    assert server.get("/metrics", method="DELETE")[0] == 405
    assert server.get("/elsewhere")[0] == 404
    assert server.get("/page/records?table=keys")[0] == 404
    assert server.get("/page/records?table=nodes&state=BORED")[0] == 400
    assert server.get("/page/records?table=nodes&after=0xz")[0] == 400
    taken = server.url.removeprefix("http://")
    second = attempt("gcsd", "--store=memory:", "--listen=127.0.0.1:0", f"--http={taken}")
    assert (second.returncode, taken in second.stderr) == (1, True)
