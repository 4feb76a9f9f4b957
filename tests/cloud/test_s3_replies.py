"""What S3 answers on a bad day, and our signatures beside botocore's."""

import base64
import hashlib
import os

import pytest

from harness.mock import LOST, Reply
from harness.replies import s3_error, s3_listing, xml

MIB = 2**20
COMPLETED = Reply(body=xml("CompleteMultipartUploadResult", ETag="e"))


@pytest.fixture(autouse=True)
def _bucket(gcsctl, mock):
    gcsctl.env |= {
        "AWS_ENDPOINT_URL": mock.url,
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "se/cr+et",
    }
    mock.on("GET", "list-type", s3_listing())
    mock.on("PUT", "", Reply(headers={"etag": '"part"'}))
    mock.on("POST", "uploadId", COMPLETED)
    mock.on("POST", "?uploads", Reply(body=xml("InitiateMultipartUploadResult", UploadId="u/+ =")))
    mock.on("DELETE", "", Reply(204))


def upload_in_parts(gcsctl):
    return ["blob", "upload", gcsctl.write("f", bytes(9 * MIB)), "s3://b/k"]


def names(gcsctl):
    return [one["name"] for one in gcsctl("blob", "list", "s3://b")]


@pytest.mark.parametrize("key", ["a b", "a+b=c", "100%41*:", "größe/日本", "a//./../b", "a?b#c&d~"])
def test_botocore_signs_each_request_as_we_do(key, gcsctl, mock):
    gcsctl.env |= {"AWS_SESSION_TOKEN": "to/ken==", "AWS_REGION": "eu-west-3"}
    mock.on("HEAD", "", Reply(body="1"))
    mock.on("GET", "/end", Reply(body="1"))
    mock.on("GET", "list-type", s3_listing(token="next/+ =:"), s3_listing())
    url = f"s3://b/{key}/end"
    gcsctl("blob", "upload", gcsctl.write("small", "1"), url)
    gcsctl("blob", "upload", gcsctl.write("large", bytes(9 * MIB)), url)
    gcsctl("blob", "download", url, "copy")
    gcsctl("blob", "delete", url)
    assert {request.method for request in mock.requests} == {"GET", "HEAD", "PUT", "POST", "DELETE"}
    for request in mock.requests:
        assert request.is_signed_by("id", "se/cr+et", "to/ken==", region="eu-west-3"), (
            request.target
        )
        assert not request.is_signed_by("id", "other", "to/ken==", region="eu-west-3")


def test_a_bucket_in_another_region_is_followed(gcsctl, mock):
    moved = Reply(301, headers={"x-amz-bucket-region": "ap-south-1"})
    mock.on("GET", "", moved, s3_listing("a"))
    assert names(gcsctl) == ["a"]
    assert mock.requests[-1].is_signed_by("id", "se/cr+et", region="ap-south-1")


def test_a_listing_goes_on_through_an_empty_page_and_through_failures(gcsctl, mock):
    half = Reply(body="<ListBucketResult><Contents><Key>x</Key><Size>1</Size></Contents>")
    failures = [s3_error(503, "SlowDown"), LOST, half]
    mock.on(
        "GET", "", s3_listing("a", token="1"), s3_listing(token="2"), *failures, s3_listing("b")
    )
    assert names(gcsctl) == ["a", "b"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (s3_error(403, "AccessDenied"), "AccessDenied"),
        (s3_error(500, "InternalError"), "InternalError"),
        (Reply(body="<html>a proxy</html>"), "not a whole ListBucketResult"),
        (Reply(body=xml("ListBucketResult", IsTruncated="true")), "breaks off"),
        (s3_listing("a", token="same"), "in circles"),
    ],
)
def test_a_failed_listing_is_an_error(reply, cause, gcsctl, mock):
    mock.on("GET", "", reply)
    assert cause in gcsctl.refusal("blob", "list", "s3://b/p")
    assert len(mock.requests) <= 4


def test_a_completion_that_fails_after_its_200_is_repeated(gcsctl, mock):
    half = Reply(body="<CompleteMultipartUploadResult><Loca")
    mock.on("POST", "uploadId", s3_error(200, "InternalError"), half, COMPLETED)
    gcsctl(*upload_in_parts(gcsctl))
    assert len(mock.seen("POST", "uploadId")) == 3


@pytest.mark.parametrize("method", ["PUT", "POST"])
def test_an_upload_that_fails_is_aborted(method, gcsctl, mock):
    mock.on(method, "uploadId", s3_error(200 if method == "POST" else 500, "InternalError"))
    mock.on("DELETE", "", Reply(503), Reply(204))
    assert "InternalError" in gcsctl.refusal(*upload_in_parts(gcsctl), code=5)
    assert len(mock.seen("DELETE", "uploadId")) == 2


def test_a_completion_whose_reply_is_lost_is_recognised(gcsctl, mock):
    mock.on("POST", "uploadId", LOST, s3_error(404, "NoSuchUpload"))
    mock.on("HEAD", "", lambda _: Reply(headers=metadata(mock.seen("POST", "?uploads")[0])))
    gcsctl(*upload_in_parts(gcsctl))
    assert len(mock.seen("POST", "?uploads")) == 1


def test_an_upload_that_loses_a_race_starts_over(gcsctl, mock):
    mock.on("POST", "uploadId", s3_error(409, "ConditionalRequestConflict"), COMPLETED)
    gcsctl(*upload_in_parts(gcsctl))
    assert len(mock.seen("POST", "?uploads")) == 2


def metadata(request):
    return {name: value for name, value in request.headers.items() if "-meta-" in name}


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_412_after_a_lost_reply_is_a_success_only_if_the_object_is_ours(is_ours, gcsctl, mock):
    mock.on("PUT", "records", LOST, s3_error(412, "PreconditionFailed"))
    mock.on(
        "HEAD", "records", lambda _: Reply(headers=metadata(mock.seen("PUT")[0]) if is_ours else {})
    )
    with gcsctl.server("--store=memory:", "--checkpoint-to=s3://b") as server:
        assert (gcsctl.run(server, "checkpoint", "create").returncode == 0) == is_ours
    assert mock.seen("PUT")[0].headers["if-none-match"] == "*"
    assert len(mock.seen("PUT", "manifest")) == is_ours


def test_a_download_goes_on_where_it_broke(gcsctl, mock, tmp_path):
    rest = Reply(206, "456789", {"etag": "1", "content-range": "bytes 4-9/10"}, cut_at=2)
    whole = Reply(body="0123456789", headers={"etag": "1"})
    mock.on("GET", "/b/k", Reply(body=whole.body, headers=whole.headers, cut_at=4), rest, whole)
    mock.on("GET", "list-type", s3_listing("k", size=10))
    gcsctl("blob", "download", "s3://b", "d")
    assert (tmp_path / "d/k").read_text() == "0123456789"
    ranges = [request.headers.get("range") for request in mock.seen("GET", "/b/k")]
    assert ranges == [None, "bytes=4-", "bytes=6-"]


def test_a_download_never_mixes_two_versions(gcsctl, mock, tmp_path):
    old = Reply(body="aaaa", headers={"etag": "1"}, cut_at=2)
    mock.on("GET", "/b/k", old, Reply(body="bbbb", headers={"etag": "2"}))
    mock.on("GET", "list-type", s3_listing("k", size=4))
    gcsctl("blob", "download", "s3://b", "d")
    assert (tmp_path / "d/k").read_text() == "bbbb"


def test_a_body_without_a_length_is_held_to_the_objects_size(gcsctl, mock, tmp_path):
    mock.on("GET", "/b/k", Reply(body="aa", headers={"content-length": None}))
    mock.on("HEAD", "", Reply(body="aaaa"))
    assert "only 2 of 4 bytes" in gcsctl.refusal("blob", "download", "s3://b/k", "k")
    assert not (tmp_path / "k").exists()


def test_one_object_needs_no_right_to_list(gcsctl, mock, tmp_path):
    mock.on("GET", "", Reply(body="1"))
    mock.on("HEAD", "", Reply(body="1"))
    mock.on("GET", "list-type", s3_error(403, "AccessDenied"))
    gcsctl("blob", "download", "s3://b/k", "k")
    assert (tmp_path / "k").read_text() == "1"


def test_each_part_has_the_md5_that_object_lock_asks_for(gcsctl, mock):
    gcsctl(*upload_in_parts(gcsctl))
    sums = {base64.b64decode(put.headers["content-md5"]) for put in mock.seen("PUT")}
    assert sums == {hashlib.md5(bytes(size * MIB)).digest() for size in (8, 1)}


@pytest.mark.parametrize("count", [1, 8])
def test_large_files_take_little_memory(count, gcsctl, mock):
    mock.keeps_bodies = False
    for number in range(count):
        os.truncate(gcsctl.write(f"f/{number}", ""), 512 * MIB // count)
    command = ["-f", "%M", os.environ["GCSCTL"], "blob", "upload", "f", "s3://b/k"]
    done = gcsctl.run(*command, program="/usr/bin/time")
    assert done.returncode == 0
    assert len(mock.seen("PUT")) == 64
    assert int(done.stderr) < 200 * 1024


def test_an_upload_asks_for_encryption_where_it_begins(gcsctl, mock):
    gcsctl.env["GCS_S3_ENCRYPTION"] = "AES256"
    gcsctl("blob", "upload", gcsctl.write("small", "1"), "s3://b/k")
    gcsctl.env |= {"GCS_S3_ENCRYPTION": "", "GCS_S3_KMS_KEY_ID": "alias/ours"}
    gcsctl(*upload_in_parts(gcsctl))
    asked = [
        (one.method, *(value for name, value in sorted(one.headers.items()) if "encrypt" in name))
        for one in mock.requests
        if "x-amz-server-side-encryption" in one.headers
    ]
    assert asked == [("PUT", "AES256"), ("POST", "aws:kms", "alias/ours")]
    assert all(request.is_signed_by("id", "se/cr+et") for request in mock.requests)


def test_a_service_without_conditional_writes_takes_checkpoints_and_keeps_what_it_has(gcsctl, mock):
    def put(request):
        return s3_error(501, "NotImplemented") if "if-none-match" in request.headers else Reply()

    mock.on("PUT", "", put)
    with gcsctl.server("--store=memory:", "--checkpoint-to=s3://b/c") as server:
        gcsctl(server, "checkpoint", "create")
        names = [request.target.rpartition("/")[2] for request in mock.seen("PUT")]
        assert names == ["records.zst", "records.zst", "manifest.json"]
        mock.on("HEAD", "", Reply())
        assert "exists" in gcsctl.refusal(server, "checkpoint", "create")
        assert len(mock.seen("PUT")) == len(names)
