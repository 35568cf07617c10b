"""Mutation testing. Fails on a survivor that survivors.toml gives no reason for, and on a reason that is not needed."""

import argparse
import hashlib
import json
import multiprocessing
import pickle
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.mutants import making
from tests.mutants.trying import Trial

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".cache" / "mutants"
ERASURE = "engine/erasure/test_erase.py engine/erasure/test_erasure_targets.py engine/erasure/test_receipts.py"
TESTS = {
    "engine/admin/audit.py": "engine/admin/test_audit.py",
    "engine/corrections/versioning.py": "engine/corrections/test_versioning.py",
}
TESTS |= {"engine/erasure/erase.py": ERASURE, "engine/erasure/erasure_targets.py": ERASURE}
TESTS |= {
    f"rules/{name}.py": "rules" for name in ("guard/applicability", "guard/wildcards", "audit/chain", "audit/signing")
}
SLOW = "hypothesis real_model whatever_stet_itself running_process synced_again padding backtrack"
"""Tests that are left out, by mark or by name. Every survivor would have to sit through them."""


def mutants_of(file):
    text = (making.SOURCE / file).read_bytes() + Path(making.__file__).read_bytes()
    if not (kept := CACHE / hashlib.sha256(text).hexdigest()).exists():
        kept.write_bytes(pickle.dumps(list(making.mutants_of(file))))
    return pickle.loads(kept.read_bytes())


def survivors_of(mutants, tests, killers):
    chosen = ["-k", f"not ({' or '.join(SLOW.split())})", *(f"tests/{path}" for path in tests.split())]
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(mutants, killers, Path(scratch))
        if pytest.main(
            ["-qqs", "-pno:xdist", "-pno:cacheprovider", "--assert=plain", f"--basetemp={scratch}", *chosen],
            plugins=[trial],
        ):
            raise RuntimeError("The tests must pass before any mutant is tried.")
    return trial.survivors, killers


def main():
    parser = argparse.ArgumentParser(prog=".ci/mutants", description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="such as rules/audit/chain.py; by default, all")
    parser.add_argument("--new", action="store_true", help="skip those that were killed last time, or have a reason")
    arguments = parser.parse_args()
    reasons = tomllib.loads((HERE / "survivors.toml").read_text(encoding="utf-8"))
    if unknown := set(files := arguments.files or list(TESTS)) - set(TESTS):
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(TESTS)}")

    CACHE.mkdir(parents=True, exist_ok=True)
    killers = json.loads(kept.read_text()) if (kept := CACHE / "killers.json").exists() else {}
    excused = {name for group in reasons["survivors"] for name in group["mutants"]}
    mutants, alive = {file: mutants_of(file) for file in files}, []
    for tests in dict.fromkeys(TESTS[file] for file in files):
        chosen = [mutant for file in files if TESTS[file] == tests for mutant in mutants[file]]
        if arguments.new:
            alive += [mutant for mutant in chosen if mutant.name in excused]
            chosen = [mutant for mutant in chosen if mutant.name not in excused and mutant.name not in killers]
        with multiprocessing.get_context("fork").Pool(1) as pool:  # pytest runs only once in a process
            found, killers = pool.apply(survivors_of, (chosen, tests, killers)) if chosen else ([], killers)
        alive += found
        kept.write_text(json.dumps(killers))

    print("| File | Mutants | Killed | Survive |\n|---|---|---|---|")
    for name, all_ in {**mutants, "all": [mutant for file in files for mutant in mutants[file]]}.items():
        left = len(set(alive).intersection(all_))
        print(f"| {name} | {len(all_)} | {len(all_) - left} | {left} |")
    problems = [f"No reason: {mutant.name}" for mutant in alive if mutant.name not in excused]
    needless = excused - {mutant.name for mutant in alive}
    problems += [f"No survivor: {name}" for name in sorted(needless) if name.split()[0] in files]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
