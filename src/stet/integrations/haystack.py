"""Implements Haystack's document store and retriever."""

import asyncio
from dataclasses import replace
from typing import Any, Self

import stet
from stet.aio import threaded
from stet.errors import InvalidInputError
from stet.integrations._shared import AnyMemory, document, facts, marked, needs, of_user, path, search, whereabouts
from stet.model.items import Item, Match, NewItem

with needs("Haystack", "haystack"):
    from haystack import Document, component, default_to_dict
    from haystack.document_stores.errors import DuplicateDocumentError
    from haystack.document_stores.types import DuplicatePolicy, FilterPolicy, apply_filter_policy
    from haystack.utils.filters import document_matches_filter

__all__ = ["StetDocumentStore", "StetRetriever"]

Filters = dict[str, Any]


class StetDocumentStore:
    """Keeps documents exactly, and makes their content searchable. Each `index` holds its own."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, index: str = "documents") -> None:
        self._mem, self.index = of_user(mem, user), index
        self._folder = path("haystack", index)

    def to_dict(self) -> dict[str, Any]:
        """Return the store's settings, for saving a pipeline. They hold no key or token."""
        return default_to_dict(self, store=whereabouts(self._mem), index=self.index)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Open the store that `to_dict` described."""
        given = data["init_parameters"]
        return cls(stet.open(**given["store"]), index=given["index"])

    def count_documents(self) -> int:
        """Return how many documents this index has."""
        return len(self._mem.shelf.list(self._folder))

    def filter_documents(self, filters: Filters | None = None) -> list[Document]:
        """Return the documents that pass the filters, or else all of them."""
        documents = map(_document, self._mem.shelf.list(self._folder))
        return [found for found in documents if not filters or document_matches_filter(filters, found)]

    def write_documents(self, documents: list[Document], policy: DuplicatePolicy = DuplicatePolicy.NONE) -> int:
        """Store documents, and return how many were written.

        With no policy, a duplicate id fails, and then none is written.
        """
        if not isinstance(documents, list) or not all(isinstance(given, Document) for given in documents):
            raise InvalidInputError("Those are not documents. Give a list of `haystack.Document`.")
        if policy in (DuplicatePolicy.NONE, DuplicatePolicy.FAIL):
            ids = set()
            for given in documents:
                if given.id in ids or self._mem.shelf.get(self._key(given.id)):
                    raise DuplicateDocumentError(f"The id {given.id!r} is in use. Choose a policy for duplicates.")
                ids.add(given.id)
        items = [
            NewItem(
                key=self._key(given.id), value=given.to_dict(flatten=False), turn=document(given.content, "document")
            )
            for given in documents
        ]
        written = self._mem.shelf.put(items, overwrite=policy == DuplicatePolicy.OVERWRITE)
        return len(items) if policy == DuplicatePolicy.OVERWRITE else written

    def delete_documents(self, document_ids: list[str]) -> None:
        """Erase the documents with these ids."""
        self._mem.shelf.erase(keys=[self._key(id) for id in document_ids])

    def delete_all_documents(self) -> None:
        """Erase every document in this index."""
        self._mem.shelf.erase(folders=[self._folder])

    def delete_by_filter(self, filters: Filters) -> int:
        """Erase the documents that pass the filters, and return how many there were."""
        ids = [found.id for found in self.filter_documents(filters)]
        self.delete_documents(ids)
        return len(ids)

    def update_by_filter(self, filters: Filters, meta: dict[str, Any]) -> int:
        """Add `meta` to the documents that pass the filters, and return how many there were."""
        updated = [replace(found, meta=found.meta | meta) for found in self.filter_documents(filters)]
        return self.write_documents(updated, DuplicatePolicy.OVERWRITE)

    count_documents_async = threaded(count_documents)
    filter_documents_async = threaded(filter_documents)
    write_documents_async = threaded(write_documents)
    delete_documents_async = threaded(delete_documents)
    delete_all_documents_async = threaded(delete_all_documents)
    delete_by_filter_async = threaded(delete_by_filter)
    update_by_filter_async = threaded(update_by_filter)

    def _search(self, query: str, filters: Filters | None, top_k: int) -> list[Document]:
        def wanted(item: Item) -> bool:
            return not filters or document_matches_filter(filters, _document(item))

        return [_retrieved(match) for match in search(self._mem, query, self._folder, top_k, wanted)]

    def _key(self, id: str) -> str:
        return f"{self._folder}/{path(id)}"


@component
class StetRetriever:
    """Searches a `StetDocumentStore` by words and by meaning. It needs no embedder in the pipeline."""

    def __init__(
        self,
        document_store: StetDocumentStore,
        *,
        filters: Filters | None = None,
        top_k: int = 10,
        filter_policy: FilterPolicy | str = FilterPolicy.REPLACE,
    ) -> None:
        self.document_store, self.filters, self.top_k = document_store, filters, top_k
        self.filter_policy = FilterPolicy(filter_policy)

    def to_dict(self) -> dict[str, Any]:
        """Return the retriever's settings and its store's, for saving a pipeline."""
        options = {"filters": self.filters, "top_k": self.top_k, "filter_policy": self.filter_policy.value}
        return default_to_dict(self, document_store=self.document_store.to_dict(), **options)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Return the retriever that `to_dict` described."""
        given = data["init_parameters"]
        return cls(**{**given, "document_store": StetDocumentStore.from_dict(given["document_store"])})

    @component.output_types(documents=list[Document])
    def run(self, query: str, filters: Filters | None = None, top_k: int | None = None) -> dict[str, list[Document]]:
        """Return the `top_k` documents that best answer a query and pass the filters."""
        filters = apply_filter_policy(self.filter_policy, self.filters, filters)
        return {"documents": self.document_store._search(query, filters, self.top_k if top_k is None else top_k)}

    @component.output_types(documents=list[Document])
    async def run_async(
        self, query: str, filters: Filters | None = None, top_k: int | None = None
    ) -> dict[str, list[Document]]:
        """Return what `run` does, from a worker thread."""
        return await asyncio.to_thread(self.run, query, filters, top_k)


def _document(item: Item) -> Document:
    return Document.from_dict(item.value)


def _retrieved(match: Match) -> Document:
    hit = match.hit
    found = _document(match.item) if match.item else Document(id=hit.id, meta=facts(hit))
    return replace(found, content=marked(hit, found.content), score=hit.score)
