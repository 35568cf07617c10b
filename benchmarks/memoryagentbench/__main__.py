"""Run the harness's main.py with Stet as its agent: python -m benchmarks.memoryagentbench CHECKOUT [OPTION…]"""

import os
import runpy
import sys
from pathlib import Path
from types import ModuleType

from benchmarks.memoryagentbench.agent import StetAgent


def main() -> None:
    if len(sys.argv) < 2 or not ((checkout := Path(sys.argv[1]).resolve()) / "main.py").is_file():
        sys.exit("Give the folder of a MemoryAgentBench checkout, then the options of its main.py.")
    sys.modules["agent"] = ModuleType("agent")  # in place of the harness's own, so that the checkout needs no edit
    vars(sys.modules["agent"]).update(AgentWrapper=StetAgent)
    sys.path.insert(0, str(checkout))
    sys.argv = ["main.py", "--agent_config", str(Path(__file__).resolve().with_name("agent.yaml")), *sys.argv[2:]]
    os.chdir(checkout)
    runpy.run_path("main.py", run_name="__main__")


if __name__ == "__main__":
    main()
