import pytest
from haystack import Document, Pipeline
from haystack.components.builders import ChatPromptBuilder
from haystack.components.generators.chat import MockChatGenerator
from haystack.components.writers import DocumentWriter
from haystack.dataclasses import ByteStream, ChatMessage, SparseEmbedding
from haystack.document_stores.errors import DuplicateDocumentError
from haystack.testing import document_store as sync_tests
from haystack.testing import document_store_async as async_tests
from story import NEW, OLD, QUESTION, Story

from stet.integrations.haystack import StetDocumentStore, StetRetriever


class TestStory(Story):
    def tell(self, mem, user, text):
        pipeline = Pipeline()
        pipeline.add_component("writer", DocumentWriter(StetDocumentStore(mem, user=user)))
        pipeline.run({"documents": [Document(content=text)]})

    def ask(self, mem, user, question):
        template = [ChatMessage.from_user("{% for d in documents %}{{ d.content }}\n{% endfor %}{{ query }}")]
        pipeline = Pipeline()
        pipeline.add_component("retriever", StetRetriever(StetDocumentStore(mem, user=user)))
        pipeline.add_component("prompt", ChatPromptBuilder(template, required_variables="*"))
        pipeline.add_component("model", MockChatGenerator())
        pipeline.connect("retriever", "prompt.documents").connect("prompt", "model")
        saved = Pipeline.loads(pipeline.dumps(), allowed_modules=["stet.integrations.haystack"])
        return saved.run({"query": question})["model"]["replies"][0].text

    def erase(self, mem, user):
        store = StetDocumentStore(mem, user=user)
        store.delete_documents([document.id for document in store.filter_documents()])


class TestConformance(
    sync_tests.DocumentStoreBaseExtendedTests,
    async_tests.CountDocumentsAsyncTest,
    async_tests.WriteDocumentsAsyncTest,
    async_tests.DeleteDocumentsAsyncTest,
    async_tests.DeleteAllAsyncTest,
    async_tests.DeleteByFilterAsyncTest,
    async_tests.UpdateByFilterAsyncTest,
    async_tests.FilterDocumentsAsyncTest,
):
    @pytest.fixture
    def document_store(self, anywhere):
        return StetDocumentStore(anywhere)

    def test_write_documents(self, document_store):
        """The suite leaves the default policy to each store."""
        first = Document(content="a")
        assert document_store.write_documents([first]) == 1
        with pytest.raises(DuplicateDocumentError):
            document_store.write_documents([Document(content="b"), first])
        assert document_store.filter_documents() == [first]

    async def test_write_documents_async(self, document_store):
        first = Document(content="a")
        assert await document_store.write_documents_async([first]) == 1
        with pytest.raises(DuplicateDocumentError):
            await document_store.write_documents_async([first])


def test_a_document_comes_back_whole(anywhere):
    blob, sparse = ByteStream(b"\0\xff", mime_type="x/y"), SparseEmbedding([1], [0.1])
    document = Document(id="a/b", blob=blob, embedding=[0.1, 1e-40], sparse_embedding=sparse, meta={"id": [None]})
    store = StetDocumentStore(anywhere)
    store.write_documents([document])
    assert store.filter_documents() == [document]
    assert StetDocumentStore(anywhere, index="other").count_documents() == 0


async def test_a_filter_finds_what_ranks_low_and_a_correction_comes_along(mem):
    store = StetDocumentStore(mem)
    store.write_documents([Document(content=f"Staging database note {n}", meta={"n": n}) for n in range(40)])
    store.write_documents([Document(content="Tea is at four", meta={"n": -1}), Document(content=OLD, meta={"n": -2})])
    mem.remember(NEW)

    async def contents(n, top_k):
        found = await StetRetriever(store).run_async(QUESTION, {"field": "meta.n", "operator": "==", "value": n}, top_k)
        return [document.content for document in found["documents"]]

    assert await contents(-1, 1) == ["Tea is at four"]
    assert await contents(-2, 5) == [NEW, f"[outdated] {OLD}"]
    assert {hit.provenance for hit in mem.recall("tea", mode="keyword")} == {"observation"}
