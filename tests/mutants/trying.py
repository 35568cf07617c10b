"""A pytest plugin that tries mutants. `mutmut run` starts pytest anew for each, which takes ten times as long.

The tests run once, to learn which lines each reaches. Then a fork for each mutant runs those that reach its line, the
likeliest killers first, until one fails.
"""

import gc
import os
import shutil
import signal
import time
from collections import Counter
from multiprocessing import RawValue

import coverage
import pytest
from _pytest.runner import runtestprotocol

from stet.text import clear_text_caches
from tests.mutants.making import SOURCE, module_of

_LONGEST_WAIT = 15  # seconds, for a test that hangs idle. A machine that stalls for longer gives a false kill


class Trial:
    def __init__(self, mutants, killers, scratch):
        """`killers` has the test that killed each mutant last time, by name, and is brought up to date."""
        self._mutants, self._killers, self._scratch = mutants, killers, scratch
        self._files = {mutant.file for mutant in mutants}
        self._seconds, self._kills, self._is_fork = {}, Counter(), False
        self.survivors = []

    def pytest_runtestloop(self, session):
        reached = self._reached(session.items)
        if session.testsfailed:
            return True
        gc.freeze()
        for mutant in self._mutants:
            lines = reached[mutant.file]
            names = _within(lines, mutant.lines) or _within(lines, mutant.span)
            tests = sorted((test for test in session.items if test.nodeid in names), key=self._likeliest(mutant))
            if killer := self._killer(mutant, tests):
                self._killers[mutant.name] = killer
                self._kills[mutant.function, killer] += 1
            else:
                self._killers.pop(mutant.name, None)
                self.survivors.append(mutant)
                print(f"Survives, line {mutant.lines[0]}: {mutant.name}", flush=True)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self._is_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)

    def _reached(self, tests):
        """The names of the tests that reach each line of each file."""
        tracer = coverage.Coverage(data_file=None, config_file=False, include=[str(SOURCE / f) for f in self._files])
        with tracer.collect():
            for test, following in zip(tests, [*tests[1:], None], strict=True):
                tracer.switch_context(test.nodeid)
                start = time.process_time()
                runtestprotocol(test, nextitem=following)
                self._seconds[test.nodeid] = time.process_time() - start
                self._empty_caches()
        return {file: tracer.get_data().contexts_by_lineno(str(SOURCE / file)) for file in self._files}

    def _empty_caches(self):
        clear_text_caches()
        for module in map(module_of, self._files):
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and value.__module__ == module.__name__:
                    value.cache_clear()

    def _likeliest(self, mutant):
        def rank(test):
            name = test.nodeid
            return name != self._killers.get(mutant.name), -self._kills[mutant.function, name], self._seconds[name]

        return rank

    def _killer(self, mutant, tests):
        """A test that never ends kills too."""
        running = RawValue("i", -1)
        if not (child := os.fork()):
            try:
                self._is_fork = True
                mutant.take_over()
                for running.value, test in enumerate(tests):
                    signal.alarm(_LONGEST_WAIT)
                    signal.setitimer(signal.ITIMER_PROF, 1 + 5 * self._seconds[test.nodeid])
                    following = tests[running.value + 1 : running.value + 2]
                    runtestprotocol(test, log=False, nextitem=next(iter(following), None))
                os._exit(0)
            finally:
                os._exit(2)
        has_failed = os.waitpid(child, 0)[1]
        for left in self._scratch.iterdir():
            shutil.rmtree(left, ignore_errors=True)
        if has_failed and running.value < 0:
            raise RuntimeError(f"This could not be put in place: {mutant.name}")
        return tests[running.value].nodeid if has_failed else None


def _within(lines, span):
    return {name for line in range(span[0], span[1] + 1) for name in lines.get(line, ())}
