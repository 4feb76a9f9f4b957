"""What Google Cloud Storage answers on a bad day."""

import base64
import os

import google_crc32c
import pytest

from harness.mock import LOST, Reply

MIB = 2**20


def crc32c(content):
    return base64.b64encode(google_crc32c.Checksum(content).digest()).decode()


class Session:
    """A resumable upload that holds its client to the protocol."""

    def __init__(self):
        self.stored = b""
        self.is_complete = False

    def keep(self, count=None, then=None):
        """Stores at most `count` more bytes, and then gives that reply in place of the true one."""

        def reply(request):
            span, _, total = request.headers["content-range"].removeprefix("bytes ").partition("/")
            if span != "*":
                assert int(span.partition("-")[0]) == len(self.stored)
                assert total != "*" or len(request.body) % (256 * 1024) == 0
                self.stored += request.body[:count]
            if total == str(len(self.stored)):
                assert request.headers["x-goog-hash"] == f"crc32c={crc32c(self.stored)}"
                self.is_complete = True
            if self.is_complete:
                return then or Reply(body={"crc32c": crc32c(self.stored)})
            held = {"range": f"bytes=0-{len(self.stored) - 1}"} if self.stored else {}
            return then or Reply(308, headers=held)

        return reply


@pytest.fixture(autouse=True)
def _bucket(gcsctl, mock):
    gcsctl.env["STORAGE_EMULATOR_HOST"] = mock.host
    mock.on("POST", "resumable", Reply(headers={"location": f"{mock.url}/session?id=secret"}))


def upload(gcsctl, content=b"1"):
    return ["blob", "upload", gcsctl.write("f", content), "gs://b/k"]


@pytest.mark.parametrize("size", [0, 1, 8 * MIB])
def test_the_last_chunk_has_the_size_and_the_checksum(size, gcsctl, mock):
    session = Session()
    mock.on("PUT", "/session", session.keep())
    gcsctl(*upload(gcsctl, bytes(size)))
    assert session.is_complete
    assert len(session.stored) == size


def test_an_upload_goes_on_from_what_the_server_has_kept(gcsctl, mock):
    session = Session()
    keep = session.keep
    none = Reply(308, headers={"range": "bytes=0-0"})
    script = [
        keep(0),
        keep(0, none),
        keep(MIB),
        keep(MIB, Reply(503)),
        keep(),
        keep(),
        keep(then=LOST),
        keep(),
    ]
    mock.on("PUT", "/session", *script)
    content = os.urandom(11 * MIB)
    gcsctl(*upload(gcsctl, content))
    assert session.stored == content
    assert len(mock.seen("POST")) == 1
    assert mock.requests[-1].headers["content-range"] == "bytes */*"


@pytest.mark.parametrize("code", [404, 410])
def test_a_dropped_session_is_started_over(code, gcsctl, mock):
    session = Session()
    mock.on("PUT", "/session", Reply(code), session.keep())
    gcsctl(*upload(gcsctl))
    assert session.is_complete


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(body={"crc32c": crc32c(b"other")}), "CRC32C"),
        (Reply(308), "stores none"),
        (Reply(308, headers={"range": "bytes=0-99"}), "lost its place"),
        (Reply(403, {"error": {"message": "no entry"}}), "no entry"),
        (LOST, "Empty reply"),
    ],
)
def test_a_failed_upload_says_why_and_keeps_its_session_secret(reply, cause, gcsctl, mock):
    mock.on("PUT", "/session", reply)
    said = gcsctl.refusal(*upload(gcsctl))
    assert cause in said
    assert "secret" not in said


def test_a_checkpoint_is_only_ever_created(gcsctl, mock):
    mock.on("GET", "prefix=", Reply(body={}))
    mock.on("POST", "resumable", Reply(412))
    with gcsctl.server("--store=memory:", "--checkpoint-to=gs://b") as server:
        assert "412" in gcsctl.refusal(server, "checkpoint", "create")
    assert [request.query["ifGenerationMatch"] for request in mock.seen("POST")] == ["0"]


def listing(*names, token=None):
    return Reply(body={"items": [{"name": n, "size": "4"} for n in names], "nextPageToken": token})


def test_a_listing_goes_on_through_an_empty_page_and_through_failures(gcsctl, mock):
    failures = [Reply(429), Reply(408), Reply(body='{"items": [')]
    mock.on("GET", "", listing("a", token="1"), listing(token="2"), *failures, listing("b"))
    assert [one["name"] for one in gcsctl("blob", "list", "gs://b")] == ["a", "b"]
    assert mock.requests[-1].query["pageToken"] == "2"


@pytest.mark.parametrize(
    "reply",
    [
        Reply(403),
        Reply(500),
        Reply(308),
        Reply(body={"message": "later"}),
        listing("a", token="same"),
    ],
)
def test_a_failed_listing_is_an_error(reply, gcsctl, mock):
    mock.on("GET", "", reply)
    assert "gs://b/p" in gcsctl.refusal("blob", "list", "gs://b/p")


def test_a_download_with_a_wrong_checksum_leaves_no_file(gcsctl, mock, tmp_path):
    mock.on("GET", "prefix=", listing("k"))
    mock.on(
        "GET", "media", Reply(body="flip", headers={"x-goog-hash": f"crc32c={crc32c(b'flop')}"})
    )
    assert "CRC32C" in gcsctl.refusal("blob", "download", "gs://b", "d")
    assert list((tmp_path / "d").iterdir()) == []
