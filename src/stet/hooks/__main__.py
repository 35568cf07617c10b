"""Runs `stet-hook`, for `python -m stet.hooks`."""

from stet.hooks import main

main()
