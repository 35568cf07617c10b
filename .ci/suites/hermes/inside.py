"""What only Hermes's own interpreter can do."""

import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace


def gateway() -> None:
    """Agents made as the chat gateway makes them."""
    from hermes_cli.config import load_config
    from run_agent import AIAgent

    def converse(user: str, *messages: str, compress: bool = False) -> None:
        agent = AIAgent(
            base_url=load_config()["model"]["base_url"], api_key="dummy", model="mock", provider="custom",
            quiet_mode=True, platform="telegram", user_id=user, chat_id=user, chat_type="dm",
            enabled_toolsets=["memory"],
        )  # fmt: skip
        history = []
        for message in messages:
            history = agent.run_conversation(message, conversation_history=history)["messages"]
        assert agent._memory_manager.flush_pending(30)
        if compress:  # and no shutdown, so that only this can have kept the facts
            agent._compress_context(history, "", force=True)

    converse("ana", "My greyhound is called Pixel.", "Is it going to rain?", "Thanks.", compress=True)
    converse("ben", "What is my dog's name?")
    converse("ana", "What is my dog's name?")


def setup(entry_point: str) -> None:
    """`hermes memory setup`, with a hand on its menus. Then the entry point, as later versions load it."""
    from agent.memory_provider import MemoryProvider
    from hermes_cli import memory_setup

    def pick(_title: str, items: list[tuple[str, str]], default: int = 0, **_: object) -> int:
        return next((place for place, (name, _) in enumerate(items) if name in ("stet", "profile")), default)

    memory_setup._curses_select = pick
    memory_setup.cmd_setup(None)

    found = []
    EntryPoint("stet", entry_point, "").load()(SimpleNamespace(register_memory_provider=found.append))
    assert isinstance(found[0], MemoryProvider) and found[0].name == "stet" and found[0].is_available()


def recalls() -> None:
    """The provider that Hermes finds in its home stores a statement, and finds it by meaning."""
    from plugins.memory import load_memory_provider

    provider = load_memory_provider("stet")
    assert provider.is_available(), provider.unavailable_reason()
    provider.initialize("one", platform="cli", agent_context="primary")
    provider.handle_tool_call("stet_remember", {"text": "The user keeps a greyhound called Pixel"})
    assert "Pixel" in provider.handle_tool_call("stet_recall", {"query": "What is my dog's name?"})
    provider.shutdown()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
