"""Signing in, and what a memory's text, another site and a lesser token cannot do."""

import re
import signal
import subprocess
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import pytest

import stet
from stet.remote.connection import ServerConnection

MARKUP = '<img src="/x" onerror="window.ran=1"><script>window.ran=1</script> `x` **y** &amp;'
MINUTE = timedelta(minutes=1)


def token_in(tab):
    return tab.page.evaluate("localStorage['stet.token']")


def test_a_link_works_once_and_the_session_lasts_until_signing_out(tab, server):
    tab.go("state?project=apollo")
    tab.shows("Sign in from your terminal")
    code = ServerConnection(server.url, server.token).post("/v1/links")["code"]
    other = tab.page.context.new_page()
    other.goto(f"{server.url}/#/sign-in?code={code}")
    tab.shows("Never deploy on a Friday")  # the bookmarked tab goes on by itself
    assert code not in other.url
    other.close()
    tab.reload()
    session = ServerConnection(server.url, token_in(tab))
    with pytest.raises(stet.NotPermittedError, match="cannot sign in another"):
        session.post("/v1/links")

    tab.click("Sign out")
    tab.shows("Sign in from your terminal")
    tab.lacks("Friday")
    with pytest.raises(stet.NotPermittedError):
        session.post("/v1/review/summary")
    for spent in (code, server.tokens.lend(server.owner, timedelta(microseconds=1), once=True), server.token):
        tab.go(f"sign-in?code={spent}")
        tab.shows("That link has been used, or has expired")
    tab.refused(403, 403, 403)


def test_a_reader_of_one_project_sees_only_that_until_the_token_is_revoked(tab, server):
    _, grant = server.tokens.create("default", "reader", ["borealis"])
    tab.go(f"sign-in?code={server.tokens.lend(grant, MINUTE, once=True)}")
    tab.shows("Read only")
    for link in tab.page.locator("nav a").all():
        link.click()
        tab.settle()
        assert not re.search("apollo|db-7", tab.page.content())
        assert not tab.page.get_by_role("button", name=re.compile("Remember|Correct|Approve|Preview")).count()
    server.tokens.revoke(grant.id)
    tab.go("sources?project=borealis")
    tab.shows("Sign in from your terminal")
    tab.refused(401)


def test_markup_in_any_field_is_shown_as_text(ui, mem):
    there, labels = mem.for_project(MARKUP), {"key": MARKUP, "source": MARKUP, "tags": [MARKUP], "kind": "commitment"}
    there.remember(f"{MARKUP} one", **labels)
    write = there.remember(MARKUP, meta={MARKUP: MARKUP}, **labels)
    there.guard.forbid(MARKUP)
    there.review.log_injection([write.id], client="codex", event=MARKUP, conversation="c")
    for view in ("overview", "history", "state", "review", "injections", "guard", "memories"):
        ui.go(view)
        ui.shows(MARKUP, ui.page.locator("main"))
    ui.go(f"memories?q=<script>(.*&memory={write.id}")
    assert ui.panel.locator("blockquote").text_content() == MARKUP
    assert ui.page.evaluate("[window.ran, document.body.querySelector('img, script')]") == [None, None]
    assert ui.page.evaluate("try { document.body.innerHTML = ''; } catch (error) { error.name }") == "TypeError"
    ui.refused("TrustedHTML")


@pytest.fixture
def neighbour():
    """A site on another port of the same host, with the headers that it was sent."""

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    seen = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{site.server_port}", seen
        site.shutdown()


def test_another_site_in_the_same_browser_reads_and_changes_nothing(ui, mem, server, neighbour):
    (url, seen), head, other = neighbour, mem.audit.head().seq, ui.page.context.new_page()
    other.goto(url)
    outcomes = other.evaluate(
        """async ([url, token]) => {
          const post = (path, options) => fetch(url + path, { method: "POST", credentials: "include", ...options })
            .then((reply) => reply.text(), (error) => error.name);
          const frame = Object.assign(document.createElement("iframe"), { src: url });
          await new Promise((resolve) => document.body.appendChild(frame).addEventListener("load", resolve));
          const body = '{"text": "Planted by another site"}';
          return [
            await post("/v1/review/browse?project=apollo"),
            await post("/v1/memories", { mode: "no-cors", body }),
            await post("/v1/memories", { headers: { Authorization: `Bearer ${token}` }, body }),
            localStorage.length,
            document.cookie,
          ];
        }""",
        [server.url, token_in(ui)],
    )
    assert outcomes == ["TypeError", "", "TypeError", 0, ""]
    assert not other.frames[1].url.startswith(server.url)
    assert mem.audit.head().seq == head
    assert "stet_" not in "".join(seen)
    other.close()


def test_the_browser_is_told_to_keep_nothing_and_holds_only_the_token(ui):
    replies = []
    ui.page.on("response", listener := lambda reply: replies.append(reply))
    ui.go("memories")
    ui.reload()
    ui.page.remove_listener("response", listener)
    assert {reply.headers["cache-control"] for reply in replies} == {"no-store"}
    assert ui.page.evaluate("[Object.keys(localStorage), sessionStorage.length]") == [["stet.token"], 0]


def test_the_page_is_served_without_a_token_and_no_other_file_is(server):
    with urlopen(server.url) as reply:
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    for path in ("../__init__.py", "%2e%2e/__init__.py", "js"):
        with pytest.raises(OSError, match="404"):
            urlopen(f"{server.url}/inspector/{path}")
    for body in (b"", b"[]", b'{"code": 1}', b"\xff"):
        with pytest.raises(OSError, match="403"):
            urlopen(f"{server.url}/inspector/session", body)


def test_the_command_needs_nothing_else_running_and_its_session_ends_with_it(tab, mem, server, monkeypatch):
    from tests.inspector.driving import Tab

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"):
        monkeypatch.delenv(name, raising=False)
    command = [sys.executable, "-m", "stet", "inspect", "--db", mem.upkeep.status().store, "--project", "borealis"]
    command += ["--port", "0"]
    if sys.platform != "linux":
        command.append("--no-browser")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, address = next(line for line in process.stdout if "http" in line).strip().split("/#/")
            with Tab(page := tab.page.context.new_page(), url) as own:
                own.go(address)
                own.shows("in borealis and the global scope")
                token = token_in(own)
            page.close()
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, own.errors, own.outside) == (0, [], [])
    assert server.tokens.find(token) is None


def test_for_a_teams_server_the_command_opens_that_servers_page(tab, server, cli, tmp_path):
    (opener := tmp_path / "browser").write_text('#!/bin/sh\nprintf %s "$1" > "$0.link"\n')
    opener.chmod(0o700)
    env = {"STET_TOKEN": server.tokens.create("default", "owner")[0], "BROWSER": str(opener)}
    link = cli("inspect", "--db", server.url, "--json", env=env)["url"]
    assert Path(f"{opener}.link").read_text() == link
    tab.go(link.removeprefix(f"{server.url}/#/"))
    tab.shows("in apollo and the global scope")
