"""Store and recall through a real llama.cpp server: by the command, as config.toml sets it up."""

import sys

from serving import configure, serving, stet


def by_meaning(query: str, *options: str) -> str:
    answer = stet("recall", query, "--mode", "vector", *options)
    assert answer["degraded"] is None, answer["degraded"]
    return answer["hits"][0]["text"]


def main(program: str, model: str) -> None:
    configure("[embedder]", 'model = "minilm"')
    assert "Check that it runs" in stet("remember", "The greyhound sleeps on the sofa")["degraded"]
    with serving(program, model, "--embeddings"):
        assert "shopctl rollback" in by_meaning("how do I undo a bad release?", "--notes", "examples/notes")
        assert "greyhound" in by_meaning("where does the dog rest?")
        for filler in ("The path winds past the pond. " * 400, "9f86d081884c7d65 " * 500, "花园小路经过池塘。" * 300):
            assert stet("remember", f"{filler}\nPenguins live in Antarctica.")["degraded"] is None
        assert "Penguins" in by_meaning("flightless birds of the far south")
        assert by_meaning("Which way does the long path go? " * 300)
        assert "401" in stet("recall", "dog", key="another")["degraded"]
    with serving(program, model, "--embeddings", "--pooling", "cls"):  # other vectors, under the same name
        assert "Your data is safe" in stet("recall", "dog")["degraded"]
        assert stet("reindex")["embedded"] > 0
        assert "greyhound" in by_meaning("The greyhound sleeps on the couch")
    print("Passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
