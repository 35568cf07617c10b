"""`mem.shelf`."""

import builtins
from collections.abc import Iterable
from datetime import datetime

from stet.engine import shelf
from stet.facades import Facade
from stet.model import checks
from stet.model.governance import Receipt
from stet.model.items import Item, Match, NewItem, folder_tag
from stet.model.queries import Filter, Query


class Shelf(Facade):
    """A program's own state, kept exactly and unmasked: audited and erasable, but not recalled or revised."""

    def put(self, items: Iterable[NewItem], *, overwrite: bool = True) -> int:
        """Store each `value` under its `key`, a path, and erase what stood there. Returns how many were stored."""
        return shelf.put(self._session, checks.several(items), overwrite=bool(overwrite))

    def get(self, key: str) -> Item | None:
        """The item under that key, if there is one."""
        return shelf.get(self._session, checks.label(key, "key"))

    def list(self, folder: str = "", *, last: int | None = None) -> builtins.list[Item]:
        """The items at any depth below a folder, or only the `last` so many, in the order in which they were put."""
        last = None if last is None else checks.whole(last, "number of items", 1, 2**31)
        return shelf.listed(self._session, _folder(folder), last)

    def search(self, query: str, folder: str = "", *, limit: int = 10) -> builtins.list[Match]:
        """Recall among the items that were put with a `turn`, each correction above what it corrects."""
        only = Filter(tags=(folder_tag(_folder(folder)),))
        asked = Query(text=checks.query(query), now=datetime.now(), limit=checks.limit(limit), filter=only)
        return shelf.search(self._session, asked)

    def erase(self, *, keys: Iterable[str] = (), folders: Iterable[str] = ()) -> Receipt | None:
        """Erase these items, and all below these folders, with their turns. `None` if there was nothing to erase."""
        keys = [checks.label(key, "key") for key in checks.several(keys)]
        return shelf.remove(self._session, keys, [_folder(folder) for folder in checks.several(folders)])


def _folder(name: str) -> str:
    return name if name == "" else checks.label(name, "folder")
