"""Given the same files and variables, we go where botocore goes, and sign as who it signs as."""

import json
import sys
import threading
from urllib.parse import urlsplit

import pytest

from harness.mock import LOST, Mock, Reply
from harness.replies import assumed, profile, s3_listing, temporary

LIST = ["blob", "list", "s3://bucket"]
BOTOCORE = """
import botocore.session
botocore.session.Session().create_client("s3").list_objects_v2(Bucket="bucket")
"""
KEYS = profile("default", "keys")
# A command that prints the credentials whose name it is given.
TOOL = """#!/bin/sh
printf '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "s", "SessionToken": "t"}' "$1"
"""


@pytest.fixture(autouse=True)
def _services(gcsctl, mock):
    """The mock is also the proxy, which sees every address and passes nothing on."""
    gcsctl.env |= {"http_proxy": mock.url, "https_proxy": mock.url}
    gcsctl.write("my tools/print", TOOL)
    (gcsctl.home / "my tools/print").chmod(0o755)
    gcsctl.write("jwt", "a-jwt")
    mock.on("GET", "list-type", s3_listing())
    mock.on("CONNECT", "", Reply(403))
    mock.on(
        "POST", "/", lambda request: assumed(request.form["Action"], request.form["RoleArn"][-4:])
    )


def summary(request):
    if request.method == "CONNECT":
        return request.target
    url = urlsplit(request.target)
    signer = request.headers.get("authorization", "=").split("=")[1].split("/")
    form = {name: value for name, value in request.form.items() if name != "RoleSessionName"}
    token = request.headers.get("x-amz-security-token")
    return request.headers["host"], url.path or "/", signer[0], signer[2:3], token, form


def requests_of_both(gcsctl, mock):
    """Each one's distinct requests for the bucket and for roles."""
    seen = []
    for program, arguments in [(sys.executable, ["-c", BOTOCORE]), (None, LIST)]:
        mock.requests.clear()
        retries = {"AWS_MAX_ATTEMPTS": "1"} if program else {"GCS_BLOB_ATTEMPTS": "1"}
        gcsctl.env |= retries
        done = gcsctl.run(*arguments, program=program)
        gcsctl.env.pop("AWS_MAX_ATTEMPTS", None)
        wanted = [one for one in mock.requests if "/latest/" not in one.target]
        assert wanted, done.stderr
        seen.append([summary(request) for request in wanted])
    return seen


HERE = "endpoint_url = http://store.test\nregion = eu-west-1\n"
SERVICES = "services = mine\n[services mine]\ns3 =\n  endpoint_url = http://s3.test:9/base\n"
ROLE = "role_arn = arn:aws:iam::123456789012:role/role\n"
PROCESS = "credential_process = './my tools/print' tool\n"
WEB = {"AWS_WEB_IDENTITY_TOKEN_FILE": "jwt", "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/pods"}

CASES = {
    "path": (HERE, KEYS, {}),
    "virtual": (HERE + "s3 =\n  addressing_style = virtual\n", KEYS, {}),
    "services": (HERE + SERVICES, KEYS, {}),
    "variable before services": (HERE + SERVICES, KEYS, {"AWS_ENDPOINT_URL": "http://env.test"}),
    "ignored endpoint": (HERE + "ignore_configured_endpoint_urls = true\n", KEYS, {}),
    "amazon by path": ("region = cn-north-1\ns3 =\n  addressing_style = path\n", KEYS, {}),
    "fips": ("region = us-west-2\nuse_fips_endpoint = true\n", KEYS, {}),
    "dual stack": ("region = us-west-2\n", KEYS, {"AWS_USE_DUALSTACK_ENDPOINT": "true"}),
    "accelerated": ("region = us-west-2\ns3 =\n  use_accelerate_endpoint = true\n", KEYS, {}),
    "sts with fips": ("region = us-west-2\nuse_fips_endpoint = true\n", "", WEB),
    "sts with dual stack": ("region = us-west-2\nuse_dualstack_endpoint = true\n", "", WEB),
    "colons": ("endpoint_url: http://store.test:1\nregion: ap-south-1\n", KEYS, {}),
    "continued line": (HERE + "note = one\n  region = us-west-2\n  three\n", KEYS, {}),
    "quoted profile": (
        f'[profile "my work"]\n{HERE}',
        profile("my work", "work"),
        {"AWS_PROFILE": "my work"},
    ),
    "shared section": (f"[DEFAULT]\n{HERE}", KEYS, {}),
    "process": (HERE + PROCESS, "", {}),
    "continued process": (HERE + 'credential_process = "./my tools/print"\n  "tool"\n', "", {}),
    "keys before process": (HERE + PROCESS + "aws_session_token = stale\n", KEYS, {}),
    "process before config's keys": (HERE + PROCESS + KEYS.partition("\n")[2], "", {}),
    "web identity before keys": (HERE, KEYS, WEB),
    "role before web identity": (HERE + ROLE + "source_profile = default\n", KEYS, WEB),
    "role's settings": (
        f"{HERE}{ROLE}source_profile = base\nduration_seconds = 900\nexternal_id = id\n"
        f"services = mine\n[services mine]\nsts =\n  endpoint_url = http://sts.test\n"
        f"[profile base]\n{PROCESS}",
        "",
        {},
    ),
    "source with keys and a role": (
        f"{HERE}{ROLE}source_profile = base\n[profile base]\n{ROLE}source_profile = base\n",
        profile("base", "base"),
        {},
    ),
    "old name of the token": (HERE, KEYS + "aws_security_token = old\n", {}),
}


@pytest.mark.parametrize(("config", "credentials", "env"), CASES.values(), ids=CASES)
def test_requests_are_the_same(config, credentials, env, gcsctl, mock):
    gcsctl.write(".aws/config", "[default]\n" + config)
    gcsctl.write(".aws/credentials", credentials)
    gcsctl.env |= env
    theirs, ours = requests_of_both(gcsctl, mock)
    assert ours == theirs


def test_a_profiles_ca_bundle_is_trusted(gcsctl, tls_mock):
    gcsctl.env["no_proxy"] = "127.0.0.1"
    gcsctl.write(".aws/credentials", KEYS)
    tls_mock.on("GET", "list-type", s3_listing())
    config = f"[default]\nendpoint_url = {tls_mock.url}\n"
    gcsctl.write(".aws/config", config)
    assert "certificate" in gcsctl.refusal(*LIST)
    gcsctl.write(".aws/config", f"{config}ca_bundle = {gcsctl.home}/certificate\n")
    theirs, ours = requests_of_both(gcsctl, tls_mock)
    assert ours == theirs


@pytest.mark.parametrize("has_first_version", [True, False])
def test_metadata_that_never_answers_the_request_for_a_token(has_first_version, gcsctl, mock):
    over = threading.Event()
    gcsctl.env |= {"AWS_EC2_METADATA_DISABLED": "false", "no_proxy": "127.0.0.1"}
    gcsctl.write(".aws/config", f"[default]\n{HERE}")
    with Mock() as metadata:
        gcsctl.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = metadata.url
        metadata.on("PUT", "/token", Reply(after=over, code=LOST.code))
        metadata.on(
            "GET", "/security-credentials/", Reply(200 if has_first_version else 401, "role")
        )
        metadata.on("GET", "/role", Reply(body=temporary("instance")))
        try:
            if has_first_version:
                theirs, ours = requests_of_both(gcsctl, mock)
                assert ours == theirs
            else:
                assert "hop-limit" in gcsctl.refusal(*LIST)
        finally:
            over.set()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("sso_session = work", "sso_session is not supported"),
        ("login_session = me", "login_session is not supported"),
        (ROLE + "source_profile = default\nmfa_serial = 1", "mfa_serial is not supported"),
        ("s3 =\n  signature_version = s3", "signature_version 's3' is not supported"),
        ("s3 =\n  endpoint_url = http://plugin.test", "endpoint_url under `s3 =`"),
        ("s3 =\n  addressing_style = dns", "use auto, path or virtual"),
        ("services = typo", "'typo', and the config file has no such section"),
        ("credential_process = absent", "cannot run 'absent'"),
        ("credential_process = /bin/sh -c 'echo log in >&2; exit 3'", "it failed: log in"),
        ("credential_process = /bin/echo " + json.dumps("hunter2"), "JSON of Version 1"),
    ],
)
def test_what_we_do_not_honour_is_refused_by_name(config, cause, gcsctl, mock):
    gcsctl.write(".aws/config", f"[default]\n{config}\n")
    said = gcsctl.refusal(*LIST)
    assert cause in said
    assert "hunter2" not in said
    assert mock.requests == []


def test_settings_that_only_tune_are_named(gcsctl):
    gcsctl.write(".aws/config", f"{KEYS}{HERE}retry_mode = adaptive\ns3 =\n  max_bandwidth = 1MB/s")
    done = gcsctl.run(*LIST)
    assert done.returncode == 0
    assert "no effect here: retry_mode, s3.max_bandwidth" in done.stderr
