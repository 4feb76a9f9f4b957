"""A real API server with KubeRay's operator, on loopback. Nothing runs the pods."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from harness.children import Child
from harness.cluster import free_port
from harness.waiting import LIMIT_S, wait_until


class Kubernetes:
    def __init__(self, stack, directory):
        self._directory = directory
        self.port = free_port()
        self.certificate = directory / "apiserver.crt"
        self._start_api_server(stack)
        self.kubectl("create", "-f", Path(os.environ["KUBERAY_SOURCE"]) / "config/crd/bases")
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")
        flags = ["--enable-leader-election=false", "--metrics-addr=0"]
        flags.append("--health-probe-bind-address=0")
        stack.enter_context(Child(["ray-operator", *flags], {"KUBECONFIG": self._config}))

    def _start_api_server(self, stack):
        files = self._directory
        store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        flags = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
        flags += [f"--listen-peer-urls={peer}", f"--data-dir={files}/etcd", "--log-level=error"]
        stack.enter_context(Child(["etcd", *flags]))
        subprocess.run(["openssl", "genrsa", "-out", files / "signing.key"], check=True)
        (files / "users.csv").write_text("admin-token,admin,1,system:masters\n")
        flags = {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "cert-dir": files,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/24",
            "authorization-mode": "RBAC",
            "token-auth-file": files / "users.csv",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": files / "signing.key",
            "service-account-signing-key-file": files / "signing.key",
            # No controller makes the default accounts.
            "disable-admission-plugins": "ServiceAccount",
        }
        command = ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]
        stack.enter_context(Child(command))
        self._config = str(files / "kubeconfig")
        server = [f"--server=https://127.0.0.1:{self.port}"]
        self.kubectl(
            "config", "set-cluster", "it", *server, f"--certificate-authority={self.certificate}"
        )
        self.kubectl("config", "set-credentials", "admin", "--token=admin-token")
        self.kubectl("config", "set-context", "it", "--cluster=it", "--user=admin")
        self.kubectl("config", "use-context", "it")
        wait_until(lambda: self.kubectl("get", "--raw=/readyz"), retry_on=AssertionError)

    def kubectl(self, *arguments):
        done = subprocess.run(
            ["kubectl", f"--kubeconfig={self._config}", *arguments],
            capture_output=True,
            text=True,
            timeout=LIMIT_S,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def wait_for(self, namespace, kind, node_type):
        """The first object of a kind that the operator has made for a type of node."""
        query = ["-n", namespace, "get", kind, "-l", f"ray.io/node-type={node_type}", "-o", "json"]
        return wait_until(lambda: json.loads(self.kubectl(*query))["items"])[0]


@contextlib.contextmanager
def kubernetes(directory):
    with contextlib.ExitStack() as stack:
        yield Kubernetes(stack, directory)
