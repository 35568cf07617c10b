"""Keeping several stores alike through a folder that something else carries. docs/sync.md describes the format.

A record's content never changes, so stores only have to agree on which records exist, on their state and on their
links. A file holds whole records with timestamped state (`entries`), and merging one in (`receiving`) is commutative
and idempotent. Files may therefore arrive late, twice and in any order. What no machine could decide alone, such as two
values for one key, is decided after the merge (`reconciling`) and sent on as ordinary changes. `running` has the order
of the steps.
"""
