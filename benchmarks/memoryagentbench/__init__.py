"""Stet as an agent of MemoryAgentBench (Hu, Wang, McAuley)."""
