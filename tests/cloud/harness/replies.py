"""Replies of S3, and files as people save them."""

from harness.mock import Reply


def xml(root, **children):
    inner = "".join(f"<{name}>{text}</{name}>" for name, text in children.items())
    return f"<{root}>{inner}</{root}>"


def s3_error(status, code, **more):
    return Reply(status, xml("Error", Code=code, Message="scripted", **more))


def s3_listing(*keys, size=1, token=None):
    more = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    items = "".join(xml("Contents", Key=key, Size=size) for key in keys)
    return Reply(body=f"<ListBucketResult>{items}{more}</ListBucketResult>")


SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: (text + "\n").replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank-lines": lambda text: f"\n{text}  \n\n",
}
