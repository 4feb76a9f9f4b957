"""Given the same account, we ask for what google-auth asks for, and end with the same token."""

import json
import sys

import pytest

from harness.mock import Reply

LIST = ["blob", "list", "gs://b"]
GOOGLE_AUTH = """
import os, google.auth, google.auth.transport.requests as transport
scopes = ["https://www.googleapis.com/auth/devstorage.read_write"]
credentials = google.auth.default(scopes)[0]
transport.AuthorizedSession(credentials).get(os.environ["STORAGE_EMULATOR_HOST"] + "/storage/")
"""
# Their addresses lead to the mock, whose own has yet to replace @.
AS_ROBOT = "@/v1/projects/-/serviceAccounts/robot@example.com:generateAccessToken"
CLIENT = {"client_id": "client", "client_secret": "secret"}
EXTERNAL_USER = CLIENT | {
    "type": "external_account_authorized_user",
    "refresh_token": "refresh",
    "token_url": "@/token",
}
EXTERNAL = {
    "type": "external_account",
    "audience": "pool",
    "subject_token_type": "jwt",
    "token_url": "@/token",
    "credential_source": {"url": "@/subject", "headers": {"Metadata": "True"}},
}
WRAPPED = {"url": "@/wrapped", "format": {"type": "json", "subject_token_field_name": "id"}}
ACCOUNTS = {
    "url": EXTERNAL,
    "url with JSON and a client": EXTERNAL | CLIENT | {"credential_source": WRAPPED},
    "url, impersonating": EXTERNAL
    | {
        "service_account_impersonation_url": AS_ROBOT,
        "service_account_impersonation": {"token_lifetime_seconds": 900},
    },
    "external user": EXTERNAL_USER,
    "impersonated": {
        "type": "impersonated_service_account",
        "service_account_impersonation_url": AS_ROBOT,
        "delegates": ["projects/-/serviceAccounts/middle@example.com"],
        "source_credentials": EXTERNAL_USER,
        "quota_project_id": "billed",
    },
}


@pytest.fixture
def mock(tls_mock):
    """google-auth impersonates only over TLS."""
    return tls_mock


@pytest.fixture
def use(gcsctl, mock):
    gcsctl.env["REQUESTS_CA_BUNDLE"] = f"{gcsctl.home}/certificate"
    gcsctl.env |= {"STORAGE_EMULATOR_HOST": mock.url, "GOOGLE_CLOUD_PROJECT": "project"}
    # Whatever else google-auth looks up ends here.
    gcsctl.env |= {"https_proxy": mock.url, "no_proxy": "127.0.0.1"}
    mock.on("GET", "/storage/", Reply(body={}))
    mock.on("GET", "/subject", Reply(body="plain"))
    mock.on("GET", "/wrapped", Reply(body={"id": "wrapped"}))
    mock.on("POST", "/token", Reply(body={"access_token": "exchanged", "expires_in": 3600}))
    robot = {"accessToken": "robot", "expireTime": "2200-01-01T00:00:00Z"}
    mock.on("POST", ":generateAccessToken", Reply(body=robot))

    def use(account):
        text = json.dumps(account).replace('"@/', f'"{mock.url}/')
        gcsctl.env["GOOGLE_APPLICATION_CREDENTIALS"] = gcsctl.write("account.json", text)

    return use


def summary(request):
    is_json = request.body.startswith(b"{")
    body = json.loads(request.body) if is_json else request.form
    # Either scope lets an account impersonate.
    body = {name: value for name, value in body.items() if value and (is_json or name != "scope")}
    headers = [request.headers.get(name) for name in ("authorization", "metadata")]
    if "/storage/" in request.target:
        return headers, request.headers.get("x-goog-user-project")
    return request.target, headers, body


@pytest.mark.parametrize("account", ACCOUNTS.values(), ids=ACCOUNTS)
def test_requests_are_the_same(account, use, gcsctl, mock):
    use(account)
    done = gcsctl.run("-c", GOOGLE_AUTH, program=sys.executable)
    assert done.returncode == 0, done.stderr
    theirs = [summary(one) for one in mock.requests if one.method != "CONNECT"]
    mock.requests.clear()
    gcsctl(*LIST)
    assert [summary(request) for request in mock.requests] == theirs


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"credential_source": {"executable": {"command": "tool"}}}, "with executable is not"),
        ({"credential_source": {"environment_id": "aws1", "url": "@/"}}, "with environment_id"),
        ({"universe_domain": "example.com"}, "universe_domain 'example.com' is not supported"),
    ],
)
def test_what_we_do_not_honour_is_refused_by_name(change, cause, use, gcsctl, mock):
    use(EXTERNAL | change)
    assert cause in gcsctl.refusal(*LIST)
    assert mock.requests == []
