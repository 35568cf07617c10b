"""Implements LangGraph's store and checkpointer."""

from stet.integrations._shared import needs

with needs("LangGraph", "langgraph"):
    from stet.integrations.langgraph.checkpoints import StetSaver
    from stet.integrations.langgraph.store import StetStore

__all__ = ["StetSaver", "StetStore"]
