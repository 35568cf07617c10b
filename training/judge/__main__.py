"""Make the judge's weights: python -m training.judge CONVERSATIONS

It takes about 100 minutes on one core.
"""

import argparse
import random
from pathlib import Path

from stet.encoders.judge import WEIGHTS
from training.judge import examples, fit

_STRANGERS, _REAL_NEIGHBOURS = 3000, 1600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="a folder of real conversations, one .jsonl file a project")
    parser.add_argument("--leave-out", nargs="*", default=["entire"], help="projects to keep for measuring")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    given = parser.parse_args()

    rng = random.Random(0)
    pairs = examples.within_reach(examples.written()) + rng.sample(examples.strangers(), _STRANGERS)
    pairs += rng.sample(examples.faint_strangers(rng), _STRANGERS)
    pairs += examples.real_neighbours(given.conversations, _REAL_NEIGHBOURS, given.leave_out, rng)
    pairs += examples.real_prompts(given.conversations, given.leave_out)
    fit.Trainer().fit(pairs, given.epochs, given.out)


if __name__ == "__main__":
    main()
