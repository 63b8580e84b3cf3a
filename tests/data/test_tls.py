"""Downloads from a local server whose root, like some old public ones, has no Subject Key Identifier."""

import hashlib
import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from urllib3.util import ssl_

from svmbench.data.catalogue import download
from svmbench.data.catalogue.entries import Remote
from svmbench.errors import UnavailableError

CONTENT = b"1 1:1\n"
PEM = serialization.Encoding.PEM


def certificate(subject, key, issuer_key, *extensions):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=root"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={subject}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(PEM)


def new_root(path):
    key = ec.generate_private_key(ec.SECP256R1())
    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    path.write_bytes(certificate("root", key, key, x509.BasicConstraints(True, None), signs_certificates))
    return key


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        self.wfile.write(CONTENT)

    def do_CONNECT(self):
        """A proxy that answers in the host's place."""
        self.server.tunnels.append(self.path)
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.context.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    root_key = new_root(tmp_path / "root.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "root.pem"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SVMBENCH_MIRROR", raising=False)
    monkeypatch.setattr(download, "BACKOFF", 0)
    # urllib3 is strict from Python 3.13 on. This makes it so on any Python.
    monkeypatch.setattr(ssl_, "sys", SimpleNamespace(version_info=(3, 13)))
    servers = []

    def serve(certified="127.0.0.1", as_proxy=False):
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(certified))])
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key())
        secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (tmp_path / "host.pem").write_bytes(secret + certificate("host", key, root_key, names, issuer))
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.tunnels = []
        server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.context.load_cert_chain(tmp_path / "host.pem")
        if not as_proxy:
            server.socket = server.context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def fetch(server, content=CONTENT):
    url = f"https://127.0.0.1:{server.server_port}/toy"
    download.cache_folder().mkdir(exist_ok=True)
    remote = Remote(url=url, sha256=hashlib.sha256(content).hexdigest())
    return download.obtain(remote, offline=False, progress=None).read_bytes()


def test_a_root_that_strict_checks_refuse_is_accepted(serve, tmp_path):
    server = serve()
    strict = ssl.create_default_context(cafile=tmp_path / "root.pem")
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with (
        socket.create_connection(server.server_address) as plain,
        pytest.raises(ssl.SSLError, match="Missing Subject Key Identifier"),
    ):
        strict.wrap_socket(plain, server_hostname="127.0.0.1")
    assert fetch(server) == CONTENT


def test_a_wrong_sum_host_or_root_is_still_refused(serve, tmp_path, monkeypatch):
    with pytest.raises(UnavailableError, match="wrong SHA-256"):
        fetch(serve(), b"other")
    with pytest.raises(UnavailableError, match="mismatch"):
        fetch(serve(certified="127.0.0.2"))
    new_root(tmp_path / "root.pem")
    with pytest.raises(UnavailableError, match="certificate verify failed"):
        fetch(serve())
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UnavailableError, match="certificate verify failed"):
        fetch(serve())


def test_a_proxy_is_used_with_the_same_checks(serve, monkeypatch):
    proxy = serve(as_proxy=True)
    host = serve()
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_port}")
    assert fetch(host) == CONTENT
    assert proxy.tunnels == [f"127.0.0.1:{host.server_port}"]
