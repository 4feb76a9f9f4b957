"""Names and certificates, for each client inside: gRPC, libcurl, libpq and ours of Redis."""

import contextlib
import http.server
import shutil
import signal
import ssl
import subprocess
from pathlib import Path

import pytest

from foreign import NameServer, serving
from harness.programs import attempt, free_port, run, wait_until

NAME = "store.cluster.test"
DEBIAN = "/etc/ssl/certs/ca-certificates.crt"
RED_HAT = "/etc/pki/tls/certs/ca-bundle.crt"


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """A folder with other.crt and authority.crt, and server.crt and .key under the latter."""
    folder = tmp_path_factory.mktemp("pems")
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    signed = ["-CA", "authority.crt", "-CAkey", "authority.key"]
    signed += ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName=DNS:{NAME}"]
    for name, more in (("authority", []), ("other", []), ("server", signed)):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        run(*new, "-subj", f"/CN={name}", *files, *more, cwd=folder)
    (folder / "server.key").chmod(0o644)
    folder.chmod(0o755)
    return folder


class Bucket(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


@contextlib.contextmanager
def grpc_server(host, _pems):
    tls = ["--tls-cert=/mnt/pems/server.crt", "--tls-key=/mnt/pems/server.key"]
    server = f"--server={NAME}:{host.serve(*tls)}"
    yield lambda env, wait: host.attempt(
        "gcsctl", server, *tls, f"--timeout={wait}", "status", **env
    )


@contextlib.contextmanager
def bucket(host, pems):
    server = http.server.HTTPServer(("127.0.0.1", 0), Bucket)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pems / "server.crt", pems / "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    aws = {
        "AWS_ENDPOINT_URL": f"https://{NAME}:{server.server_port}",
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_REGION": "here",
        "AWS_EC2_METADATA_DISABLED": "true",
        "GCS_BLOB_ATTEMPTS": "1",
    }
    with serving(server):
        yield lambda env, _: host.attempt("gcsctl", "blob", "list", "s3://bucket", **aws, **env)


@contextlib.contextmanager
def redis(host, pems):
    port = free_port()
    command = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    command += " --tls-cert-file server.crt --tls-key-file server.key"
    ping = f"redis-cli --tls --insecure -p {port} ping".split()

    def connect(env, _):
        flags = ["--listen=127.0.0.1:0", f"--store=rediss://{NAME}:{port}"]
        _, line = host.start("gcsd", *flags, ready=".*(serving|certificate|[Nn]ame).*\n", **env)
        return subprocess.CompletedProcess(flags, int(line[1] != "serving"), stderr=line[0])

    with subprocess.Popen([*command.split(), "--save", ""], cwd=pems) as process:
        try:
            wait_until(lambda: "PONG" in attempt(*ping).stdout)
            yield connect
        finally:
            process.kill()


@pytest.fixture(params=[grpc_server, bucket, redis])
def connect(request, host, pems):
    """Has a program in the root reach a server of one kind, by its name and over TLS."""
    shutil.copytree(pems, host.work / "pems")
    host.write("/etc/hosts", f"127.0.0.1 {NAME}\n")
    with request.param(host, pems) as reach:
        yield lambda patience="2m", **env: reach(env, patience)


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return True


def test_a_name_is_found_in_etc_hosts_whatever_modules_the_host_names(connect, host):
    host.write("/etc/nsswitch.conf", "hosts: mymachines myhostname resolve\n")
    assert succeeds(connect(SSL_CERT_FILE="/mnt/pems/authority.crt"))


def test_postgresql_is_reached_by_name_over_tls_with_a_password(host, pems, tmp_path):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent
    # It refuses to run as root.
    user = ["unshare", "--map-user=65534"]
    data, port = tmp_path / "data", free_port()
    (tmp_path / "password").write_text("secret")
    login = ["--username=gcs", "--auth=scram-sha-256", f"--pwfile={tmp_path}/password"]
    run(*user, programs / "initdb", "--no-sync", *login, data)
    for name in ("server.crt", "server.key"):
        Path(shutil.copy(pems / name, data)).chmod(0o600)
    shutil.copytree(pems, host.work / "pems")
    host.write("/etc/hosts", f"127.0.0.1 {NAME}\n")
    flags = ["-D", data, "-l", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    with subprocess.Popen([*user, programs / "postgres", *flags]) as process:
        try:
            tls = "sslmode=verify-full&sslrootcert=/mnt/pems/authority.crt"
            store = f"--store=postgresql://gcs@{NAME}:{port}/postgres?{tls}&grace=600ms"
            flags = ["--listen=127.0.0.1:0", "--wait-for-store=2m", store]
            _, line = host.start("gcsd", *flags, ready="serving (.*) at", PGPASSWORD="secret")
            assert line[1] == f"postgresql://{NAME}:{port}/postgres"
        finally:
            process.send_signal(signal.SIGQUIT)


def test_a_name_is_found_through_dns(connect, host):
    host.write("/etc/hosts", "")
    with serving(NameServer(NAME)):
        assert succeeds(connect(SSL_CERT_FILE="/mnt/pems/authority.crt"))


@pytest.mark.parametrize("place", [DEBIAN, RED_HAT])
def test_the_hosts_authorities_are_trusted(connect, host, pems, place):
    host.write(place, (pems / "authority.crt").read_text())
    assert succeeds(connect())


def test_with_other_authorities_a_server_is_refused(connect, host, pems):
    host.write(DEBIAN, (pems / "other.crt").read_text())
    assert connect(patience="1s").returncode != 0


def test_the_hosts_configuration_of_openssl_loads_no_module(connect, host):
    sections = "[init]\nproviders = list\n[list]\nfips = fips\n[fips]\nactivate = 1\n"
    host.write("/mnt/openssl.cnf", f"openssl_conf = init\nconfig_diagnostics = 1\n{sections}")
    env = {"OPENSSL_CONF": "/mnt/openssl.cnf", "SSL_CERT_FILE": "/mnt/pems/authority.crt"}
    assert succeeds(connect(**env))


def test_a_server_with_tls_starts_although_ssl_cert_file_names_nothing(host, pems):
    shutil.copytree(pems, host.work / "pems")
    tls = ["--tls-cert=/mnt/pems/server.crt", "--tls-key=/mnt/pems/server.key"]
    assert host.serve(*tls, SSL_CERT_FILE="/removed/cacert.pem")
