"""Replies of S3, and files as people save them."""

from harness.mock import Reply

FAR = "2200-01-01T00:00:00Z"


def xml(root, **children):
    inner = "".join(f"<{name}>{text}</{name}>" for name, text in children.items())
    return f"<{root}>{inner}</{root}>"


def s3_error(status, code, **more):
    return Reply(status, xml("Error", Code=code, Message="scripted", **more))


def s3_listing(*keys, size=1, token=None):
    more = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    items = "".join(xml("Contents", Key=key, Size=size) for key in keys)
    return Reply(body=f"<ListBucketResult>{items}{more}</ListBucketResult>")


def temporary(name, expiration=FAR, token_field="Token"):
    keys = {"AccessKeyId": name, "SecretAccessKey": f"{name}-secret"}
    return keys | {token_field: f"{name}-token", "Expiration": expiration}


def assumed(action, name):
    credentials = xml("Credentials", **temporary(name, token_field="SessionToken"))
    return Reply(body=xml(f"{action}Response", **{f"{action}Result": credentials}))


def profile(section, name):
    return f"[{section}]\naws_access_key_id={name}\naws_secret_access_key={name}-secret\n"


SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: (text + "\n").replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank-lines": lambda text: f"\n{text}  \n\n",
}
