"""Runs the `stet` command, for `python -m stet`."""

from stet.cli import main

main()
