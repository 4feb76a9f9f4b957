"""An HTTP server whose every reply a test scripts."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials


@dataclass
class Reply:
    code: int = 200
    body: bytes | str | dict = b""
    headers: dict = field(default_factory=dict)
    # The connection is closed after so many bytes of the body.
    cut_at: int | None = None
    # Nothing is sent until this is set.
    after: threading.Event | None = None


# The connection is closed without a word.
LOST = Reply(0)


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    def is_signed_by(self, key_id, secret, token=None, *, region="us-east-1", service="s3"):
        """Whether botocore gives the same request the same signature."""
        claim = self.headers["authorization"]
        names = claim.split("SignedHeaders=")[1].split(",")[0].split(";")
        assert {"host", *(name for name in self.headers if name.startswith("x-amz-"))} <= {*names}
        url = f"http://{self.headers['host']}{self.target}"
        request = AWSRequest(self.method, url, {n: self.headers[n] for n in names}, self.body)
        request.context["timestamp"] = self.headers["x-amz-date"]
        signer = S3SigV4Auth(Credentials(key_id, secret, token), service, region)
        signer._modify_request_before_signing(request)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        signer._inject_signature_to_request(request, signer.signature(text, request))
        return request.headers["Authorization"] == claim


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        target = self.requestline.split()[1]
        reply = self.server.reply_to(Request(self.command, target, headers, body))
        if reply.after:
            reply.after.wait()
        if reply.code == LOST.code:
            return
        content = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body
        content = content.encode() if isinstance(content, str) else content
        self.send_response(reply.code)
        for name, value in ({"content-length": len(content)} | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: reply.cut_at])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = answer

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http{'s' if tls else ''}://{self.host}"
        self.requests = []
        self.keeps_bodies = True
        self._routes = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def on(self, method, text, *replies):
        """For requests whose target has that text. The last reply is repeated, and each may be a
        function of the request. A later route goes before an earlier one."""
        self._routes.insert(0, (method, text, list(replies)))

    def seen(self, method, text=""):
        return [one for one in self.requests if one.method == method and text in one.target]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            if not self.keeps_bodies:
                request.body = b""
            for method, text, replies in self._routes:
                if method == request.method and text in request.target:
                    reply = replies.pop(0) if len(replies) > 1 else replies[0]
                    return reply(request) if callable(reply) else reply
        return Reply(404)
