"""Tokens that Kubernetes judges, on a scripted API server."""

import json
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.programs import LIMIT_S, attempt, run, wait_until

TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
UNAUTHENTICATED, UNAVAILABLE = 401, 503


class ApiServer(ThreadingHTTPServer):
    """Knows the tokens that start with `of-`, and gives access to all users but `guest`."""

    def __init__(self, certificate, key):
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests = []
        # By path, a code and a body to answer with.
        self.faults = {}
        self.is_open = threading.Event()
        self.is_open.set()

    def answer(self, path, spec):
        if path == ACCESS_REVIEWS:
            return {"allowed": spec["user"] != "guest"}
        user = {"username": spec["token"][3:], "groups": ["team"], "extra": {"pod": ["p"]}}
        return {"authenticated": True, "user": user} if spec["token"][:3] == "of-" else {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        spec = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["spec"]
        self.server.requests.append((self.path, self.headers["Authorization"], spec))
        self.server.is_open.wait(LIMIT_S)
        usual = json.dumps({"status": self.server.answer(self.path, spec)})
        code, body = self.server.faults.get(self.path, (201, usual))
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def make_certificate(path, key):
    subject = ["-subj", "/CN=api", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-nodes", *subject, "-keyout", key, "-out", path)


@pytest.fixture
def account(tmp_path):
    for owner in ("ray.io", "kubernetes.io"):
        folder = tmp_path / owner / "serviceaccount"
        folder.mkdir(parents=True)
        (folder / "token").write_text(f"of-{owner}")
    make_certificate(folder / "ca.crt", tmp_path / "key")
    return folder


@pytest.fixture
def api(account, tmp_path, monkeypatch):
    with ApiServer(account / "ca.crt", tmp_path / "key") as api:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(api.server_port))
        threading.Thread(target=api.serve_forever, args=(0.02,)).start()
        yield api
        api.is_open.set()
        api.shutdown()


FLAGS = ("--kubernetes-auth=teams/blue", "--secrets-dir=.")


@pytest.fixture
def server(api, start):
    return start(*FLAGS)


def put_as(server, token, timeout="2m"):
    env = {"GCS_SERVER": server.address, "GCS_TOKEN": token}
    return attempt("gcsctl", f"--timeout={timeout}", "kv", "put", "k", "v", env=env)


def test_a_good_token_is_reviewed_once_for_both_ports(api, server):
    assert [put_as(server, "of-ada").returncode for _ in range(3)] == [0, 0, 0]
    assert server.get("/metrics", "of-ada")[0] == 200
    access = {"group": "ray.io", "resource": "rayclusters", "verb": "ray:write"}
    assert api.requests == [
        (TOKEN_REVIEWS, "Bearer of-kubernetes.io", {"token": "of-ada"}),
        (
            ACCESS_REVIEWS,
            "Bearer of-kubernetes.io",
            {
                "user": "ada",
                "groups": ["team"],
                "extra": {"pod": ["p"]},
                "resourceAttributes": access | {"namespace": "teams", "name": "blue"},
            },
        ),
    ]


@pytest.mark.parametrize(
    ("token", "cause"), [("made-up", "does not know it"), ("of-guest", "lacks the verb ray:write")]
)
def test_a_refused_token_is_not_remembered_and_the_log_says_why(api, server, token, cause):
    assert "token" in put_as(server, token).stderr
    assert server.get("/metrics", token)[0] == UNAUTHENTICATED
    assert [path for path, _, _ in api.requests].count(TOKEN_REVIEWS) >= 2
    server.await_log(cause)
    assert token not in server.log


def test_no_token_is_refused_without_a_review_and_probes_need_none(api, server):
    assert put_as(server, "").returncode != 0
    assert [server.get(path)[0] for path in ("/metrics", "/readyz")] == [UNAUTHENTICATED, 200]
    assert api.requests == []


@pytest.mark.parametrize("path", [TOKEN_REVIEWS, ACCESS_REVIEWS])
@pytest.mark.parametrize(
    ("code", "body", "expected"),
    [
        (500, "", UNAVAILABLE),
        (403, '{"status": {"allowed": true}}', UNAVAILABLE),
        (201, "<html>", UNAVAILABLE),
        (201, '{"status": "Failure"}', UNAVAILABLE),
        (201, '{"status": {"authenticated": "true", "allowed": 1}}', UNAUTHENTICATED),
    ],
)
def test_without_a_clear_yes_nobody_comes_in(api, server, path, code, body, expected):
    assert server.address
    api.faults[path] = code, body
    assert server.get("/metrics", "of-ada")[0] == expected
    api.faults.clear()
    assert put_as(server, "of-ada").returncode == 0


def test_an_api_server_with_another_certificate_gets_no_token(api, server, account):
    make_certificate(account / "ca.crt", "other-key")
    assert put_as(server, "of-ada", timeout="1s").returncode != 0
    server.await_log("cannot ask Kubernetes.*certificate")
    assert api.requests == []


def test_a_slow_review_holds_only_the_calls_with_its_token(api, server):
    assert put_as(server, "of-ada").returncode == 0
    api.requests.clear()
    api.is_open.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(put_as, server, "of-bob")
        wait_until(lambda: api.requests)
        assert put_as(server, "of-ada").returncode == 0
        assert not waiting.done()
        api.is_open.set()
        assert waiting.result().returncode == 0


def test_the_pods_own_token_is_read_for_each_review(api, server, account):
    assert put_as(server, "of-ada").returncode == 0
    (account / "token").write_text("renewed")
    assert put_as(server, "of-bob").returncode == 0
    assert api.requests[-1][1] == "Bearer renewed"


@pytest.mark.usefixtures("api")
@pytest.mark.parametrize("missing", ["ray.io/serviceaccount/token", "KUBERNETES_SERVICE_HOST"])
def test_outside_a_pod_it_names_what_is_missing(missing, tmp_path, monkeypatch):
    (tmp_path / missing).unlink(missing_ok=True)
    monkeypatch.delenv(missing, raising=False)
    done = attempt("gcsd", "--store=memory:", "--listen=127.0.0.1:0", *FLAGS)
    assert (done.returncode, missing in done.stderr) == (2, True)
