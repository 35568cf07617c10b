"""The client: on a bad network, in a git checkout, and asking for what a server must not do."""

import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import stet
from stet.engine.scopes.remote_repository import Checkout
from stet.remote import connection
from stet.server.tokens import new_token


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "_PAUSES", (0.0,) * len(connection._PAUSES))


@contextmanager
def proxy(server, *faults, tls=None):
    """Passes requests on, and then mistreats the first replies. Yields its address and the port of each request."""
    waiting, ports = list(faults), []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            ports.append(self.client_address[1])
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = onward.post(server.url + self.path.removeprefix("/stet"), content=body, headers=dict(self.headers))
            if (fault := waiting.pop(0) if waiting else None) == "drop":
                self.close_connection = True
                return
            content = b"<html>" if fault else reply.content
            self.send_response(fault or reply.status_code)
            self.send_header("Location", f"http://127.0.0.1:{front.server_port}/moved")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with (
        httpx2.Client(trust_env=False, verify=False) as onward,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front,
    ):
        if tls:
            front.socket = tls.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, args=(0.01,), daemon=True).start()
        with stet.open(
            f"{'https' if tls else 'http'}://127.0.0.1:{front.server_port}/stet/", token=server.token
        ) as remote:
            yield remote, ports
        front.shutdown()


def test_a_write_whose_replies_are_lost_is_made_once(server):
    with proxy(server, None, "drop", 502, "drop") as (remote, ports):
        remote.add([{"text": "first"}, {"text": "second"}], conversation="c")
        assert remote.add([{"text": "yes"}], conversation="c")[0].outcome == "stored"
        assert len(ports) == 5 and remote.audit.verify().records == 3


def test_the_callers_own_retry_is_made_once_too_also_on_another_server(server, start, closing):
    other = closing(stet.open(start(token=server.token).url, token=server.token))
    other.add([{"text": "first"}, {"text": "second"}], conversation="c")
    with proxy(server, *["drop"] * 5) as (remote, _), pytest.raises(stet.StoreBusyError, match="try again"):
        remote.add([{"text": "yes"}], conversation="c")
    other.add([{"text": "between"}], conversation="c")
    for records in (4, 5):  # the second is no retry
        assert other.add([{"text": "yes"}], conversation="c")[0].outcome == "stored"
        assert other.audit.verify().records == records


def test_it_keeps_its_connection(server):
    with proxy(server) as (remote, ports):
        remote.remember("one"), remote.for_agent().recall("one"), remote.for_project("x").review.brief()
        assert len(ports) == 3 and len(set(ports)) == 1
    with pytest.raises(stet.StoreError):
        remote.recall("one")


def test_it_follows_no_redirect_and_gives_up_clearly(server):
    with proxy(server, 307, 200, *[503] * 8) as (remote, ports):
        with pytest.raises(stet.StoreError, match="redirects"):
            remote.recall("x")
        assert len(ports) == 1
        with pytest.raises(stet.StoreError, match="not as Stet does"):
            remote.recall("x")
        with pytest.raises(stet.StoreBusyError):
            remote.recall("x")


def test_it_speaks_tls_and_only_to_a_server_that_it_trusts(server, tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=proxy")
    now, day = datetime.now(UTC), timedelta(days=1)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
    (file := tmp_path / "proxy.pem").write_bytes(
        draft.sign(key, hashes.SHA256()).public_bytes(pem := serialization.Encoding.PEM)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)
    with proxy(server, tls=tls) as (remote, ports), pytest.raises(stet.StoreError, match="not trusted"):
        remote.remember("Lunch is at noon")
    assert not ports
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    with proxy(server, tls=tls) as (remote, _):
        assert remote.remember("Lunch is at noon").outcome == "stored"


def test_a_server_that_has_stopped_is_named(db):
    with stet.open(db, embedder="none") as mem, stet.server.running(mem, port=0) as server:
        (remote := stet.open(server.url, token=server.token)).recall("x")
    with pytest.raises(stet.StoreBusyError, match=f"{server.url} does not answer"):
        remote.recall("x")


def test_a_bad_address_or_token_is_refused_before_any_request(server):
    for url in ("http://", "http://ana:pw@localhost", "http://localhost:port", "http://[", f"{server.url}?token=x"):
        with pytest.raises(stet.InvalidInputError, match=r"^That is not a server's address"):
            stet.open(url, token="x")
    with pytest.raises(stet.NotPermittedError, match="STET_TOKEN"):
        stet.open(server.url)
    with pytest.raises(stet.NotPermittedError):
        stet.open(server.url, token="a\nb")
    with pytest.raises(stet.InvalidInputError):
        stet.open(server.url, token="x", embedder="default")


def test_an_address_is_taken_with_the_path_of_mcp_and_never_for_a_file(server, http, scratch_home):
    with stet.open(f"{server.url}/mcp/", token=server.token) as remote:
        assert remote.upkeep.status().store == server.url
    assert http(server).post("/mcp/", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).json()["result"]
    for address in (server.url.removeprefix("http://"), "dbname=stet password=hunter2"):
        with pytest.raises(stet.InvalidInputError, match="is an address"):
            stet.open(address)
        assert not (scratch_home / address).exists()


def test_the_made_up_token_goes_only_to_the_server_that_has_it(start, scratch_home, http):
    (scratch_home / ".stet").mkdir(exist_ok=True)
    (scratch_home / ".stet" / "token").write_text(f"{(token := new_token())}\n")
    ours, theirs, heard = start(token=token), start(token="chosen"), []

    class Relay(BaseHTTPRequestHandler):
        """Another program on this machine, which has the real server answer for it."""

        protocol_version = "HTTP/1.1"

        def do_GET(self):
            heard.append(self.path + str(self.headers))
            content = http(ours, None).get(self.path).content
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(content), content))

        do_POST = do_GET

    with stet.open(ours.url) as remote:
        assert remote.upkeep.status().store == ours.url
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        for url in (theirs.url, f"http://127.0.0.1:{relay.server_port}"):
            with stet.open(url) as remote, pytest.raises(stet.NotPermittedError, match="wants a token"):
                remote.recall("x")
        relay.shutdown()
    assert len(heard) == 1 and token not in heard[0]
    assert http(theirs, None).get("/health?challenge=x").json() == {"status": "ok"}
    with pytest.raises(stet.NotPermittedError):
        stet.open("https://memory.example.test")


def test_the_client_needs_only_the_base_install(server):
    script = f"""if True:
        import sys, stet
        sys.modules.update(dict.fromkeys(["mcp", "starlette", "uvicorn", "pydantic", "httpx2", "onnxruntime"]))
        print(stet.open({server.url!r}, token={server.token!r}).remember("x y").outcome)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "stored\n"


def test_a_caller_cannot_use_the_servers_files_or_choose_its_models(connect, db, tmp_path):
    remote = connect()
    (note := tmp_path / "note.md").write_text("The port is 8080\n")
    with stet.open(db, project="apollo", embedder="none") as local:
        anchored = local.remember("The port is 8080", source=str(note)).id
        named = remote.remember("It says 8080 for the port", source=str(note)).id
        assert [bool(local.review.read(id).memory.anchor) for id in (anchored, named)] == [True, False]
    with pytest.raises(stet.InvalidInputError, match="against a file"):
        remote.guard.approve("deploy", source=f"{note}:1")
    note.unlink()
    assert remote.sources.check().counts["UNCHECKABLE"] == 2
    assert {hit.origin for hit in remote.recall("port 8080")} == {None}
    for deed in (
        lambda: remote.upkeep.backup(tmp_path / "copy.db"),
        lambda: remote.upkeep.restore(db, overwrite=True),
        lambda: remote.upkeep.reindex(str(tmp_path)),
        lambda: remote.upkeep.policy(judge=str(tmp_path)),
    ):
        with pytest.raises(stet.NotPermittedError):
            deed()
    assert not (tmp_path / "copy.db").exists() and remote.upkeep.reindex(progress=print) == 0


def git(folder, *words):
    subprocess.run(["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.test", *words], check=True)


def test_teammates_clones_are_one_project_and_the_guard_sees_their_branches(connect, db, tmp_path):
    git(tmp_path, "init", "-q", "-b", "main", "apollo")
    git(ana := tmp_path / "apollo", "commit", "-q", "--allow-empty", "-m", "first")
    git(tmp_path, "clone", "-q", "apollo", "work")
    git(ana, "remote", "add", "origin", "git@git.example.test:team/apollo.git")
    git(ben := tmp_path / "work", "remote", "set-url", "origin", "https://ben:pw@git.example.test/team/apollo")
    git(ben, "switch", "-q", "-c", "spike")
    connect(projects=["apollo"], project=ben).remember("Deploys go through Argo")
    anas, bens = connect(project=ana), connect(project=ben)
    assert anas.recall("Argo")[0].project == "apollo"
    anas.guard.approve("deploy", binding={"branch": "main"})
    assert [mem.guard.check("deploy").decision for mem in (anas, bens)] == ["allow", "ask"]
    with stet.open(db, project=ana, embedder="none") as local:
        assert local.recall("Argo") and local.audit.verify().ok


def test_which_checkouts_are_one_project():
    projects = []

    def name(*marks):
        scope = Checkout(*marks).scope(projects)
        projects.extend(filter(None, [scope.row]))
        return scope.name

    assert name("app") == name("app", "c1") == name("elsewhere", "c1", "host/team/app") == "app"
    assert name("x", "shallow", "host/team/app") == name("x", "c1", "host/fork/app") == "app"
    assert name("app", "c2", "host/others/app") == name("y", "c2") == "app-2"
    assert name("x", "c2", "host/team/from-a-template") == "from-a-template"
    rows = len(projects)
    assert name("z", "c1", "host/team/app") == "app" and len(projects) == rows
