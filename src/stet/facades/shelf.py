"""Defines `mem.shelf`."""

import builtins
from collections.abc import Iterable
from datetime import datetime

from stet.engine.write import shelf
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.governance import Receipt
from stet.model.items import Item, Match, NewItem, folder_tag
from stet.model.queries import Filter, Query


class Shelf(Facade):
    """A program's own state, kept exactly and unmasked: audited and erasable, but not recalled or revised."""

    @operation(role="owner", action="use the shelf", writes=True)
    def put(self, items: Iterable[NewItem], *, overwrite: bool = True) -> int:
        """Store items, and return how many were stored.

        Args:
            items: Dicts with a `key`, which is a path, and a JSON `value`. One that also has a `turn` can be found by
                `search`.
            overwrite: Erase what stands under the same key. If false, that stays and the new item is skipped.

        Raises:
            NotPermittedError: The caller is an agent, or the project is switched off.
        """
        return shelf.put(self._session, checks.several(items), overwrite=bool(overwrite))

    @operation(role="owner", action="use the shelf")
    def get(self, key: str) -> Item | None:
        """Return the item under a key, or `None` if there is none.

        Args:
            key: The item's path.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        return shelf.get(self._session, checks.label(key, "key"))

    @operation(role="owner", action="use the shelf")
    def list(self, folder: str = "", *, last: int | None = None) -> builtins.list[Item]:
        """Return the items at any depth below a folder, in the order in which they were put.

        Args:
            folder: The leading part of their keys. By default, all items.
            last: Only the latest so many.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        last = None if last is None else checks.whole(last, "number of items", 1, 2**31)
        return shelf.listed(self._session, _folder(folder), last)

    @operation(role="owner", action="use the shelf")
    def search(self, query: str, folder: str = "", *, limit: int = 10) -> builtins.list[Match]:
        """Return the items whose `turn` best answers a query, each correction above what it corrects.

        Args:
            query: Any text.
            folder: Search only below this folder.
            limit: The most matches.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        only = Filter(tags=(folder_tag(_folder(folder)),))
        asked = Query(text=checks.query(query), now=datetime.now(), limit=checks.limit(limit), filter=only)
        return shelf.search(self._session, asked)

    @operation(role="owner", action="use the shelf", writes=True)
    def erase(self, *, keys: Iterable[str] = (), folders: Iterable[str] = ()) -> Receipt | None:
        """Erase items, with their turns. It cannot be undone.

        Args:
            keys: The items' paths.
            folders: Folders, below which every item is erased.

        Returns:
            A signed receipt, or `None` if there was nothing to erase.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        keys = [checks.label(key, "key") for key in checks.several(keys)]
        return shelf.remove(self._session, keys, [_folder(folder) for folder in checks.several(folders)])


def _folder(name: str) -> str:
    return name if name == "" else checks.label(name, "folder")
