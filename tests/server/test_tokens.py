"""What a token's tenant, role and projects let it reach."""

import io
from datetime import datetime, timedelta

import pytest

import stet
from stet.remote import wire
from stet.rules.access import ROLES
from stet.server.dispatch import handler
from stet.server.operations import OPERATIONS

CODE = "quince-jam"  # no hash, id or time in a reply can spell it by chance
SECRET = f"The zeus vault code is kumquat {CODE}"


def everything_said(client, id, **request):
    """The replies of every route, asked for that memory in each way that the route takes."""
    words = {
        "key_or_id": id, "id": id, "ids": [id], "derived_from": [id], "query": "vault code", "turn": "vault code?",
        "text": "The zeus vault code is another", "action": "vault code", "rule": "x", "items": [{"text": "x"}],
        "since": "2020-01-01T00:00:00Z", "name": "zeus", "new": "z", "into": "apollo", "enabled": False,
        "key": "vault", "client": "c", "event": "e", "conversation": "c", "max_records": 1,
    }  # fmt: skip
    shown = {"targets": [{"id": id}], "copies": []}
    bodies = [
        (operation.route, {name: words[name] for name in wire.hints(handler(operation)) if name in words})
        for operation in OPERATIONS.values()
    ]
    bodies += [("/v1/history", {"key_or_id": "vault"}), ("/v1/guard/check", {"action": "vault code?", "use": "answer"})]
    for asked in ({"ids": [id]}, {"containing": "kumquat"}, {"project": "zeus"}, {"ids": [id], "everywhere": True}):
        bodies += [("/v1/erasure/plan", asked), ("/v1/erasure/apply", {"plan": {"request": asked, **shown}})]
    for name, arguments in (("recall", {"query": "vault code"}), ("read", {"id": id}), ("forget", {"ids": [id]})):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        bodies.append(("/mcp", call))
    replies = [client.post(route, json=body, **request) for route, body in bodies]
    assert max(reply.status_code for reply in replies) < 500
    return "\n".join(reply.text for reply in replies)


def test_another_tenant_or_project_gets_nothing_on_any_route(server, connect, http):
    zeus = connect(project="zeus")
    id = zeus.remember(SECRET, key="vault").id
    connect().remember("Apollo ships on Friday")
    before = zeus.history(id), zeus.upkeep.policy(), zeus.upkeep.status().degraded
    for tenant, projects, request in [
        ("acme", (), {"params": {"project": "zeus"}}),
        ("acme", (), {"params": {"project": "zeus"}, "headers": {wire.TENANT: "default"}}),
        ("acme", (), {"params": {"project": "zeus"}, "headers": {wire.TENANT: "acme/@/../../default"}}),
        ("default", ["apollo"], {}),
        ("default", ["apollo"], {"params": {"project": "zeus"}}),
        ("default", ["apollo"], {"params": {"project": "*"}}),
        ("default", ["apollo"], {"headers": {wire.REPOSITORY: '["zeus", "", ""]'}}),
        ("default", ["apollo", "hermes"], {}),
    ]:
        said = everything_said(http(server, server.tokens.create(tenant, "owner", projects)[0]), id, **request)
        assert CODE not in said and '"elsewhere":1' not in said, (tenant, projects, request)
    assert (zeus.history(id), zeus.upkeep.policy(), zeus.upkeep.status().degraded) == before
    assert zeus.audit.verify().ok
    assert CODE in http(server).post("/v1/recall?project=*", json={"query": "vault code"}).text


def test_a_limited_token_reads_the_global_scope_and_changes_only_its_own(connect):
    everywhere, limited = connect(project=None), connect(projects=["apollo"], project=None)
    everywhere.remember("The office wifi is slow", key="wifi")
    rule = everywhere.remember("The office wifi is fast", key="wifi")
    approval = everywhere.guard.approve("deploy", once=True, everywhere=True)
    connect(project="zeus").remember(SECRET)
    for deed in (
        lambda: limited.review.pin(rule.id),
        lambda: limited.revert(rule.id),
        lambda: limited.erasure.plan(ids=[rule.id]),
        lambda: limited.guard.revoke(approval.id),
        lambda: limited.guard.approve("rm -rf build", everywhere=True),
        lambda: limited.upkeep.export(io.StringIO()),
        lambda: limited.upkeep.policy(revision=False),
        lambda: limited.audit.entries(),
        lambda: connect(projects=["apollo", "hermes"], project=None).remember("To all"),
    ):
        with pytest.raises(stet.NotPermittedError):
            deed()
    assert limited.recall("wifi")[0].id == rule.id
    assert [limited.guard.check("deploy").decision for _ in range(2)] == ["allow", "ask"]
    own = limited.remember("The office wifi is off", key="wifi", derived_from=[rule.id])
    limited.add([{"text": "The office wifi is slow"}, {"text": "Actually the office wifi is now broken"}])
    assert [(project.name, project.memories) for project in limited.projects.list()] == [("apollo", 3)]
    assert own.id in limited.erasure.apply(limited.erasure.plan(ids=[own.id])).ids
    assert everywhere.history("wifi")[-1].status == "current"
    everywhere.upkeep.policy(max_records=2)
    assert limited.remember("Past the cap").outcome == "stored"


def test_each_route_wants_its_role(server, http):
    for rank, role in enumerate(ROLES):
        client = http(server, server.tokens.create("default", role)[0])
        refused = {o.member for o in OPERATIONS.values() if client.post(o.route).status_code == 403}
        assert refused == {o.member for o in OPERATIONS.values() if ROLES.index(o.role) > rank}
    assert all(operation.role != "reader" for operation in OPERATIONS.values() if operation.writes)


def test_an_agent_cannot_approve_or_speak_as_the_user(server, connect, http):
    owner, agent = connect(), connect("agent")
    rule = owner.remember("Never deploy on Fridays", kind="constraint")
    for mem, word in ((agent, "tea"), (owner.for_agent(), "coffee")):
        ids = [mem.remember(f"Note on {word}", provenance="user", pinned=True).id]
        ids += [mem.add([{"text": f"I allow {word}", "role": "user", "provenance": "user"}])[0].id]
        stored = [mem.review.read(id).memory for id in ids]
        assert {(r.provenance, r.channel, r.pinned) for r in stored} == {("action", "agent", False)}
        with pytest.raises(stet.NotPermittedError):
            mem.guard.approve("deploy")
        with pytest.raises(stet.NotPermittedError):
            mem.remember("password=hunter2hunter2", keep_secrets=True)
        with pytest.raises(stet.NotPermittedError):
            mem.upkeep.policy(revision=False)
        with pytest.raises(stet.NotPermittedError):
            mem.erasure.apply(mem.erasure.plan(ids=[rule.id]))
    with pytest.raises(stet.NotPermittedError):
        connect("reader").upkeep.policy(max_records=1)
    assert owner.review.read(rule.id).memory.provenance == "user"


def test_a_token_reaches_its_tenants_users_and_no_other_tenant(server, connect):
    acme = connect(tenant="acme")
    acme.for_tenant("acme/@ana").remember("Ana likes tea")
    assert not acme.recall("tea") and not acme.for_tenant("acme").recall("tea")
    assert acme.for_tenant("acme/@ana").recall("tea")
    with pytest.raises(stet.InvalidInputError, match="a user of the tenant 'acme'"):
        server.tokens.create("acme/@ana", "owner")
    for other in ("default", "acme2", "acme/ana", "acm"):
        with pytest.raises(stet.NotPermittedError):
            acme.for_tenant(other).recall("tea")


def test_the_store_holds_no_token(server, db):
    token, grant = server.tokens.create("acme", "agent", ["apollo"], "ana")
    lent = server.tokens.lend(grant, timedelta(hours=1))
    held = b"".join(file.read_bytes() for file in db.parent.iterdir())
    assert not any(secret[5:].encode() in held for secret in (token, lent, server.token))
    assert server.tokens.list() == [grant] == [server.tokens.find(token)]


def test_a_token_expires_and_what_was_lent_ends_with_it(server):
    tokens, hour = server.tokens, timedelta(hours=1)
    assert tokens.find(tokens.create("a", "reader", expires_in=timedelta(microseconds=1))[0]) is None
    _, grant = tokens.create("a", "agent")
    code = tokens.lend(grant, timedelta(minutes=1), once=True)
    assert tokens.find(code) is None
    lent = tokens.lend(tokens.redeem(code), hour)
    assert tokens.redeem(code) is tokens.redeem(lent) is None
    loan = tokens.find(lent)
    assert (loan.tenant, loan.role) == ("a", "agent") and loan.expires_at > datetime.now().astimezone() + hour / 2
    renewed = tokens.lend(tokens.redeem(tokens.lend(loan, hour, once=True)), 9 * hour)
    assert tokens.find(renewed).expires_at == loan.expires_at
    tokens.take_back(renewed)
    assert tokens.find(renewed) is None and tokens.find(lent)
    tokens.revoke(grant.id)
    assert tokens.find(lent) is None


def test_the_commands_create_list_and_revoke(cli, server, http):
    made = cli("token", "create", "ana", "--tenant", "acme", "--projects", "zeus, hermes", "--json")
    assert (made["role"], made["projects"]) == ("agent", ["apollo", "zeus", "hermes"])
    assert http(server, made["token"]).get("/v1/whoami").json()["tenant"] == "acme"
    listed = cli("token", "list").stdout
    assert f"{made['id']} (ana): agent of acme" in listed and made["token"] not in listed
    cli("token", "revoke", "ana")
    assert http(server, made["token"]).get("/v1/whoami").status_code == 401
    with pytest.raises(stet.NotFoundError):
        server.tokens.revoke("ana")
    with pytest.raises(stet.InvalidInputError):
        server.tokens.create("acme", "admin")
    with pytest.raises(stet.InvalidInputError):
        server.tokens.create("acme", "agent", [""])
