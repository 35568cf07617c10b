"""A git repository for a test to work in."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Checkout:
    path: Path

    @classmethod
    def new(cls, path):
        path.mkdir(exist_ok=True)
        checkout = cls(path.resolve())
        checkout.git("init", "-b", "main")
        checkout.commit({"README": path.name}, at="2024-01-01T12:00:00Z")
        return checkout

    def git(self, *arguments, at=None):
        dates = {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at} if at else {}
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, arguments)]
        subprocess.run(command, cwd=self.path, env=os.environ | dates, check=True, capture_output=True)

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def commit(self, files=(), at=None):
        for name in files:
            self.write(name, files[name])
        self.git("add", "-A")
        self.git("commit", "-m", "Work", at=at)

    def clone(self, path):
        self.git("clone", self.path, path)
        return Checkout(path.resolve())
