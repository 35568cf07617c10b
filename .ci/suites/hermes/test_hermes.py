import json
import re
import shutil
from importlib.metadata import entry_points
from pathlib import Path

import stet

PYTHON = str(Path(shutil.which("hermes")).with_name("python"))
INSIDE = str(Path(__file__).with_name("inside.py"))
QUESTION = "What should I drink with breakfast?"


def remember(drink):
    return "stet_remember", {"text": f"The user's morning drink is {drink}", "kind": "preference", "key": "drink"}


def confirm(preview):
    return "stet_forget", {"confirm": re.search(r'confirm="(\w+)"', json.loads(preview)["result"])[1]}


def test_a_preference_is_recalled_by_a_paraphrase_then_corrected_then_forgotten_with_its_turns(hermes):
    _, stored = hermes.chat("I prefer oolong tea in the morning.", remember("oolong"), "Oolong it is.")
    request = hermes.model.requests[0]
    tools = {tool["function"]["name"] for tool in request["tools"]}
    assert {"stet_recall", "stet_remember", "stet_read", "stet_forget"} <= tools
    assert "# Stet memory" in request["messages"][0]["content"] and "Stored" in stored

    asked, read = hermes.chat(QUESTION, ("stet_read", {"id": "drink"}), "Oolong, as ever.")
    assert re.search(r"<memory-context>.*oolong", asked, re.DOTALL)
    assert re.search(r"It came from:.*I prefer oolong tea in the morning", read)

    _, corrected = hermes.chat("Actually I prefer rooibos in the morning now.", remember("rooibos"), "Rooibos, then.")
    assert "replaces" in corrected
    (asked,) = hermes.chat(QUESTION, "Rooibos.")
    assert "rooibos" in asked and "drink is oolong" not in asked

    forget = ("stet_forget", {"ids": [re.search(r"Stored (\w+)", corrected)[1]]})
    _, refused, preview, receipt = hermes.chat(
        "Forget that I drink rooibos.", ("stet_forget", {"confirm": "yes"}), forget, confirm, "I forgot the rooibos."
    )
    assert "nothing was erased" in refused and "Actually I prefer rooibos" in preview and "scrubbed" in receipt
    left = b"".join(file.read_bytes().lower() for file in (hermes.home / ".stet").rglob("*") if file.is_file())
    assert b"oolong" not in left and b"rooibos" not in left and QUESTION in hermes.exported()


def test_hermess_own_memory_is_mirrored_and_its_mcp_client_still_works(hermes):
    hermes.configure(f"mcp_servers:\n  other:\n    command: {json.dumps(shutil.which('stet'))}\n    args: [mcp]")
    entry = ("memory", {"action": "add", "target": "user", "content": "Works nights at the Lisbon hospital"})

    def recall_by_mcp(_):
        functions = (tool["function"] for tool in hermes.model.requests[0]["tools"])
        (tool,) = (f for f in functions if re.fullmatch(r"mcp_+other_+recall", f["name"]))
        assert "query" in tool["parameters"]["properties"]
        return tool["name"], {"query": "Lisbon"}

    assert "Works nights" in hermes.chat("Note where I work.", entry, recall_by_mcp, "Done.")[-1]


def test_gateway_users_compression_and_the_auxiliary_model(hermes):
    hermes.configure("plugins:\n  stet: {extraction: llm, store: profile}")
    hermes.model.aside = "[1] The user keeps a greyhound called Pixel."
    hermes.run(PYTHON, INSIDE, "gateway")

    last = [request["messages"][-1]["content"] for request in hermes.model.requests]
    assert "Pixel" not in last[-2] and "Pixel" in last[-1]
    with stet.open(hermes.home / ".hermes" / "stet" / "memory.db", tenant="default/@telegram/@ana") as mem:
        (fact,) = mem.review.browse(form="statement").memories
        assert (fact.text, fact.provenance) == ("The user keeps a greyhound called Pixel.", "observation")
        assert not mem.for_tenant("default").review.browse().total


def test_setup_offers_it_status_confirms_it_and_uninstall_undoes_it(hermes):
    assert "The user's own comment" in hermes.config.read_text()
    assert re.search(r"Provider: +stet.*installed ✓.*available ✓", hermes.run("hermes", "memory", "status"), re.DOTALL)
    assert "MCP server" not in hermes.run("stet", "doctor")
    (entry,) = entry_points(group="hermes_agent.memory_providers", name="stet")
    hermes.run(PYTHON, INSIDE, "setup", entry.value)
    (hermes.config.parent / "stet").mkdir()  # the profile's store, which the gateway's service has on its import path
    status = hermes.run(PYTHON, "-m", "hermes_cli.main", "memory", "status", cwd=hermes.config.parent)
    assert "store: profile" in status and "available ✓" in status

    hermes.run("stet", "uninstall", "--yes")
    assert "stet" not in hermes.run("hermes", "memory", "status")
