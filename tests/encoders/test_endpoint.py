import json
import socket
from types import SimpleNamespace

import pytest

import stet
from stet.encoders import endpoint, load_encoder
from stet.encoders.endpoint import EndpointClient


@pytest.fixture
def service(serve):
    """The real model behind the OpenAI protocol. What is put in `faults` is answered first."""
    service = SimpleNamespace(requests=[], faults=[], most=64, when_over=413)

    def answer(request):
        service.requests.append(request)
        if service.faults:
            return service.faults.pop(0)
        if len(json.loads(request.body)["input"]) > service.most:
            return service.when_over, {}, b""
        rows = load_encoder("default", threads=2).embed(json.loads(request.body)["input"]).tolist()
        data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
        return 200, {}, json.dumps({"data": data[::-1]}).encode()

    service.endpoint = stet.Endpoint(f"{serve(answer)}/v1/", "mini")
    return service


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=(slept := []).append))
    return slept


def test_texts_go_in_batches_with_the_key_and_come_back_in_order(db, service, monkeypatch):
    monkeypatch.setenv("MINI_KEY", "sk-secret\n")
    with stet.open(db, embedder=stet.Endpoint(service.endpoint.url, "mini", key_variable="MINI_KEY")) as mem:
        mem.add({"text": text} for text in ["Invoices are archived", *(f"Penguin {n}" for n in range(69))])
        assert mem.recall("bills in storage", mode="vector")[0].text == "Invoices are archived"
    assert {(r.path, r.headers["Authorization"]) for r in service.requests} == {("/v1/embeddings", "Bearer sk-secret")}
    assert max(len(json.loads(request.body)["input"]) for request in service.requests) == 64
    assert b"sk-secret" not in db.read_bytes()


def test_a_passing_failure_is_retried_after_the_pause_that_was_asked(service, pauses):
    service.faults += [(429, {"Retry-After": "7"}, b""), None, (503, {}, b"")]
    assert len(EndpointClient(service.endpoint).embed(["a"])) == 1
    assert pauses == [7, 1, 3]


@pytest.mark.parametrize(
    ("fault", "tries", "said"),
    [
        ((500, {}, b"secret"), 4, "500"),
        ((401, {}, b"secret"), 1, "key_variable"),
        ((404, {}, b"secret"), 1, "/v1"),
        ((302, {"Location": "/elsewhere"}, b""), 1, "302"),
        ((200, {}, b"<html>secret"), 1, "did not answer with an embedding"),
        ((200, {}, b'{"data": []}'), 1, "did not answer with an embedding"),
    ],
)
def test_a_lasting_failure_is_explained_without_the_service_s_words(service, pauses, fault, tries, said):
    service.faults += [fault] * 9
    with pytest.raises(stet.ModelError, match=said) as failure:
        EndpointClient(service.endpoint).embed(["a"])
    assert len(service.requests) == tries and "secret" not in str(failure.value)


def test_a_service_that_is_not_running_is_not_waited_for(db, pauses):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with stet.open(db, embedder=stet.Endpoint(f"http://127.0.0.1:{deaf.getsockname()[1]}", "mini")) as mem:
            assert "Check that it runs" in mem.remember("The port is 7412").degraded
            assert mem.recall("7412")
    assert pauses == []


def test_what_was_written_in_an_outage_is_embedded_after_it(db, service, pauses):
    with stet.open(db, embedder=service.endpoint) as mem:
        mem.remember("Lunch is at noon")
        service.faults += [(503, {}, b"")] * 99
        assert "keyword only" in mem.remember("Invoices are archived").degraded
        service.faults.clear()
        hits = mem.recall("bills in storage", mode="vector")
        assert (hits[0].text, hits.degraded) == ("Invoices are archived", None)


def test_a_long_query_is_cut_to_what_a_small_model_reads(service):
    load_encoder(service.endpoint, threads=1).embed(["Which way does the path go? " * 300], query=True)
    (sent,) = json.loads(service.requests[-1].body)["input"]
    assert sent.startswith("Which way") and len(sent) < 1500


def test_a_missing_key_is_named_and_nothing_is_sent(service):
    with pytest.raises(stet.ModelError, match="Set it"):
        load_encoder(stet.Endpoint(service.endpoint.url, "mini", key_variable="NO_SUCH_KEY"), threads=1)
    assert service.requests == []


def test_a_service_on_this_machine_is_not_reached_through_a_proxy(service, serve, monkeypatch):
    monkeypatch.setenv("http_proxy", serve(lambda _: (403, {}, b"")))
    monkeypatch.setenv("no_proxy", "")
    assert EndpointClient(service.endpoint).embed(["a"])


def test_a_store_alone_never_causes_a_text_to_be_sent(db, service):
    with stet.open(db, embedder=service.endpoint) as mem:
        mem.remember("The port is 7412")
    service.requests.clear()
    with stet.open(db) as mem:
        assert service.endpoint.url in mem.recall("port").degraded
    assert service.requests == []


@pytest.mark.parametrize("status", [400, 413, 422])
def test_batches_shrink_to_what_the_service_takes_and_stay_so(service, status):
    texts, client = [f"Penguin {n}" for n in range(25)], EndpointClient(service.endpoint)
    expected = client.embed(texts)
    service.most, service.when_over = 10, status
    assert client.embed(texts) == expected
    service.requests.clear()
    client.embed(texts)
    assert max(len(json.loads(request.body)["input"]) for request in service.requests) <= 10


def test_a_refusal_that_is_not_about_size_is_raised_and_does_not_shrink_later_batches(service):
    service.most, client = 0, EndpointClient(service.endpoint)
    with pytest.raises(stet.ModelError, match="413"):
        client.embed(["a"] * 8)
    service.most = 64
    service.requests.clear()
    assert len(client.embed(["a"] * 8)) == 8 and len(service.requests) == 1


@pytest.mark.parametrize("ending", ["", "embeddings"])
def test_an_azure_deployment_keeps_its_query_and_gets_its_key(service, monkeypatch, ending):
    monkeypatch.setenv("KEY", "abc123")
    EndpointClient(stet.Endpoint(f"{service.endpoint.url}{ending}?api-version=2024-10-21", "mini", "KEY")).embed(["a"])
    (request,) = service.requests
    assert (request.path, request.headers["api-key"]) == ("/v1/embeddings?api-version=2024-10-21", "abc123")
