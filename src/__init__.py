"""Stet as a MemoryProvider, for `hermes plugins install URL#src`, which keeps this folder alone. No package has it."""

import sys
from importlib import util
from pathlib import Path

# Without an origin it is a mere folder, such as the profile's store in the gateway's working directory.
if not getattr(util.find_spec("stet"), "origin", None):
    spec = util.spec_from_file_location("stet", Path(__file__).with_name("stet") / "__init__.py")
    sys.modules["stet"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["stet"])

from stet.integrations.hermes import register

__all__ = ["register"]
