"""Make the judge's weights: python -m training.judge CONVERSATIONS

It takes about 40 minutes on one core.
"""

import argparse
import random
from pathlib import Path

from stet.encoders.judge import WEIGHTS
from training.judge import examples, fit

_REAL_NEIGHBOURS = 1600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="a folder of real conversations, one .jsonl file a project")
    parser.add_argument("--leave-out", nargs="*", default=["entire"], help="projects to keep for measuring")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    given = parser.parse_args()

    rng = random.Random(0)
    pairs = examples.within_reach(examples.written()) + examples.strangers()
    pairs += examples.real_neighbours(given.conversations, _REAL_NEIGHBOURS, given.leave_out, rng)
    trainer = fit.Trainer()
    trainer.fit(pairs, given.epochs, 7e-4, checkpoint=lambda _: fit.save(trainer.weights, given.out))

    # A further pass alone fits the examples too closely. The mean of the weights before and after it beats both.
    before = {name: weight.detach().clone() for name, weight in trainer.weights.items()}
    trainer.fit(examples.with_pairs_twice(pairs), 1, 6e-4, checkpoint=lambda _: None)
    fit.save({name: (before[name] + weight) / 2 for name, weight in trainer.weights.items()}, given.out)


if __name__ == "__main__":
    main()
