"""Each source of credentials for S3, and their order."""

import pytest

from harness.mock import LOST, Reply
from harness.replies import FAR, SAVED_AS, assumed, profile, s3_error, s3_listing, temporary, xml

LIST = ["blob", "list", "s3://b"]


@pytest.fixture(autouse=True)
def _services(gcsctl, mock):
    gcsctl.env |= {
        "AWS_ENDPOINT_URL": mock.url,
        "AWS_EC2_METADATA_DISABLED": "false",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": mock.url + "/",
        "GCS_AWS_CONTAINER_URL": mock.url,
    }
    mock.on("GET", "list-type", s3_listing())
    mock.on("POST", "/", assumed("AssumeRoleWithWebIdentity", "web"))
    mock.on("GET", "/container", Reply(body=temporary("container")))
    mock.on("PUT", "/latest/api/token", Reply(body="session"))
    mock.on("GET", "/security-credentials/", Reply(body="role\n"))
    mock.on("GET", "/security-credentials/role", Reply(body=temporary("instance")))


@pytest.fixture
def signer(gcsctl, mock):
    """Lists the bucket, and returns whose keys have signed that."""

    def find(region="us-east-1"):
        gcsctl(*LIST)
        request = mock.requests[-1]
        name = request.headers["authorization"].split("Credential=")[1].split("/")[0]
        token = request.headers.get("x-amz-security-token")
        assert token in (None, f"{name}-token")
        assert request.is_signed_by(name, f"{name}-secret", token, region=region)
        return name

    return find


def test_each_source_goes_before_those_after_it(gcsctl, mock, signer):
    assert signer() == "instance"
    assert mock.seen("GET", "/role")[0].headers["x-aws-ec2-metadata-token"] == "session"
    gcsctl.env["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"] = "/container"
    assert signer() == "container"
    gcsctl.write(".aws/config", profile("default", "config"))
    assert signer() == "config"
    gcsctl.write(".aws/credentials", profile("default", "file"))
    assert signer() == "file"
    gcsctl.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": gcsctl.write("t", "jwt"), "AWS_ROLE_ARN": "arn"}
    assert signer() == "web"
    assert mock.seen("POST")[0].form["RoleArn"] == "arn"
    gcsctl.env |= {"AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "env-secret"}
    assert signer() == "env"


def test_a_metadata_service_that_is_late_and_has_no_sessions(gcsctl, mock, signer):
    gcsctl.env["HOME"] = "/dev/null"
    mock.on("PUT", "/latest/api/token", LOST, Reply(405))
    assert signer() == "instance"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_files_are_read_as_people_save_them(saved, gcsctl, mock, signer):
    gcsctl.env |= {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{mock.url}/container",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": gcsctl.write("t", saved("# pod\nentry")),
    }
    assert signer() == "container"
    assert mock.requests[0].headers["authorization"] == "entry"

    config = "[ profile  work ] ; me\ns3 =\n  region = no\nregion = 'eu-west-1' # near\n[sso x]"
    keys = (
        "# keys\n[work]\n  AWS_ACCESS_KEY_ID = a#b\n  ; old\n  aws_secret_access_key\t=\ta#b-secret"
    )
    gcsctl.env |= {
        "AWS_PROFILE": "work",
        "AWS_CONFIG_FILE": gcsctl.write("config", saved(config)),
        "AWS_SHARED_CREDENTIALS_FILE": gcsctl.write("keys", saved(keys)),
    }
    assert signer(region="eu-west-1") == "a#b"


def test_a_profile_may_assume_a_role(gcsctl, mock, signer):
    gcsctl.write(".aws/credentials", profile("base", "base"))
    gcsctl.write(".aws/config", "[default]\nrole_arn = arn\nsource_profile = base\nexternal_id = x")
    throttled = Reply(400, xml("ErrorResponse", Error="<Code>Throttling</Code>"))
    mock.on("POST", "/", throttled, assumed("AssumeRole", "role"))
    assert signer() == "role"
    assert mock.requests[0].is_signed_by("base", "base-secret", service="sts")
    assert mock.requests[0].form["ExternalId"] == "x"


@pytest.mark.parametrize("is_announced", [True, False])
def test_expired_credentials_are_replaced_with_a_rotated_token(is_announced, gcsctl, mock):
    def rotate_and_answer(_):
        gcsctl.write("t", "second")
        return s3_listing(token="more") if is_announced else s3_error(400, "ExpiredToken")

    gcsctl.env |= {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{mock.url}/container",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": gcsctl.write("t", "first"),
    }
    old = temporary("old", "2000-01-01T00:00:00Z" if is_announced else FAR)
    mock.on("GET", "/container", Reply(503), Reply(body=old), Reply(body=temporary("new")))
    mock.on("GET", "list-type", rotate_and_answer, s3_listing())
    gcsctl(*LIST)
    assert mock.seen("GET", "/container")[-1].headers["authorization"] == "second"
    assert mock.requests[-1].is_signed_by("new", "new-secret", "new-token")


@pytest.mark.parametrize(
    ("env", "config", "cause"),
    [
        ({"AWS_EC2_METADATA_DISABLED": "true"}, "", "no credentials in the environment"),
        ({"AWS_ACCESS_KEY_ID": "id"}, "", "AWS_SECRET_ACCESS_KEY is not set"),
        ({"AWS_PROFILE": "typo"}, "", "'typo' is in neither"),
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "gone", "AWS_ROLE_ARN": "arn"}, "", "cannot open gone"),
        ({"AWS_ENDPOINT_URL": "localhost:1"}, "", "AWS_ENDPOINT_URL must"),
        ({}, "[default]\nhunter2", "line 2 is not NAME = VALUE"),
        ({}, "[default]\naws_secret_access_key = hunter2", "needs aws_access_key_id"),
        ({}, profile("default", "\N{NO-BREAK SPACE}id"), "not ASCII"),
        ({}, "[default]".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_source_that_is_set_up_wrongly_is_named(env, config, cause, gcsctl, mock):
    gcsctl.env |= env
    gcsctl.write(".aws/config", config)
    said = gcsctl.refusal(*LIST)
    assert cause in said
    assert "hunter2" not in said
    assert mock.requests == []
