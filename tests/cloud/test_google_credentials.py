"""Each source of credentials for Google Cloud Storage, and their order."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from harness.mock import LOST, Reply
from harness.replies import SAVED_AS

LIST = ["blob", "list", "gs://b"]
KEY = rsa.generate_private_key(65537, 2048)
PEM = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
).decode()
SERVICE_ACCOUNT = {
    "type": "service_account",
    "client_email": "robot@example.com",
    "private_key_id": "key-1",
    "private_key": PEM,
}
USER = {"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r/+"}
GCLOUD_FILE = ".config/gcloud/application_default_credentials.json"


def grant(token, seconds=3600):
    return Reply(body={"access_token": token, "expires_in": seconds})


def decode(part):
    return base64.urlsafe_b64decode(part + "==")


@pytest.fixture(autouse=True)
def _services(gcsctl, mock):
    gcsctl.env |= {"STORAGE_EMULATOR_HOST": mock.url, "GCS_GOOGLE_TOKEN_URL": f"{mock.url}/token"}
    mock.on("GET", "/storage/", Reply(body={}))
    mock.on("POST", "/token", lambda request: grant(request.form["grant_type"].split(":")[-1]))
    mock.on("GET", "/service-accounts/default/token", LOST, grant("metadata"))


@pytest.fixture
def bearer(gcsctl, mock):
    """Lists the bucket with this account, if any, and returns the token that went with that."""

    def find(account=None):
        if account:
            text = account if isinstance(account, str) else json.dumps(account)
            gcsctl.env["GOOGLE_APPLICATION_CREDENTIALS"] = gcsctl.write("account.json", text)
        gcsctl(*LIST)
        return mock.requests[-1].headers.get("authorization", "").removeprefix("Bearer ")

    return find


def test_each_source_goes_before_those_after_it(gcsctl, mock, bearer):
    assert bearer() == ""
    gcsctl.env["GCE_METADATA_HOST"] = mock.host
    assert bearer() == "metadata"
    assert mock.seen("GET", "/token")[0].headers["metadata-flavor"] == "Google"
    gcsctl.write(GCLOUD_FILE, json.dumps(USER | {"quota_project_id": "billed"}))
    assert bearer() == "refresh_token"
    assert mock.seen("POST")[0].form["refresh_token"] == "r/+"
    assert mock.requests[-1].headers["x-goog-user-project"] == "billed"
    assert bearer(SERVICE_ACCOUNT) == "jwt-bearer"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_service_account_signs_its_assertion(saved, gcsctl, mock, bearer):
    del gcsctl.env["GCS_GOOGLE_TOKEN_URL"]
    account = json.dumps(SERVICE_ACCOUNT | {"token_uri": f"{mock.url}/token"}, indent=2)
    assert bearer(saved("// for tests\n" + account)) == "jwt-bearer"
    head, body, signature = mock.requests[0].form["assertion"].split(".")
    signed = f"{head}.{body}".encode()
    KEY.public_key().verify(decode(signature), signed, padding.PKCS1v15(), hashes.SHA256())
    assert json.loads(decode(head)) == {"alg": "RS256", "kid": "key-1", "typ": "JWT"}
    claims = json.loads(decode(body))
    assert claims.pop("exp") - claims.pop("iat") == 3600
    assert claims == {
        "iss": "robot@example.com",
        "aud": f"{mock.url}/token",
        "scope": "https://www.googleapis.com/auth/devstorage.read_write",
    }


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_an_external_account_exchanges_its_token_and_may_impersonate(saved, gcsctl, mock, bearer):
    account = {
        "type": "external_account",
        "audience": "pool",
        "subject_token_type": "jwt",
        "token_url": f"{mock.url}/token",
        "credential_source": {"file": gcsctl.write("subject", saved("plain"))},
    }
    assert bearer(account) == "token-exchange"

    gcsctl.write("subject", saved('{"id": "wrapped"}'))
    account["credential_source"]["format"] = {"type": "json", "subject_token_field_name": "id"}
    account["service_account_impersonation_url"] = f"{mock.url}/as"
    mock.on(
        "POST", "/as", Reply(body={"accessToken": "robot", "expireTime": "2200-01-01T00:00:00Z"})
    )
    assert bearer(account) == "robot"
    assert mock.seen("POST", "/as")[0].headers["authorization"] == "Bearer token-exchange"
    subjects = [request.form["subject_token"] for request in mock.seen("POST", "/token")]
    assert subjects == ["plain", "wrapped"]


@pytest.mark.parametrize("is_announced", [True, False])
def test_an_expired_token_is_replaced(is_announced, mock, bearer):
    mock.on("POST", "/token", Reply(503), grant("old", 0 if is_announced else 3600), grant("new"))
    first = Reply(body={"nextPageToken": "more"}) if is_announced else Reply(401)
    mock.on("GET", "/storage/", first, Reply(body={}))
    assert bearer(USER) == "new"


@pytest.mark.parametrize(
    ("account", "cause"),
    [
        ("{", "not a whole JSON object"),
        (json.dumps({"type": "other"}), "its type is 'other'"),
        (json.dumps(USER | {"refresh_token": None}), "it has no refresh_token"),
        (json.dumps(SERVICE_ACCOUNT | {"private_key": "hunter2"}), "not an RSA key"),
        (json.dumps(USER), "invalid_grant: revoked"),
    ],
)
def test_an_account_that_is_of_no_use_is_named(account, cause, gcsctl, mock):
    refusal = {"error": "invalid_grant", "error_description": "revoked", "echo": "hunter2"}
    mock.on("POST", "/token", Reply(400, refusal))
    gcsctl.env["GOOGLE_APPLICATION_CREDENTIALS"] = gcsctl.write("account.json", account)
    said = gcsctl.refusal(*LIST)
    assert "account.json" in said
    assert cause in said
    assert "hunter2" not in said
    assert mock.seen("GET") == []
