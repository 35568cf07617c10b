"""Stet as Hermes Agent's memory provider. Only `provider` imports Hermes."""

from typing import Any


def register(ctx: Any) -> None:
    """Register Stet's provider. Hermes calls this, whether it found the plugin's folder or the entry point."""
    from stet.integrations.hermes.provider import StetProvider

    ctx.register_memory_provider(StetProvider())
