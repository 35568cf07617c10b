import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet import InvalidInputError
from stet.clients.formats import Document

KEYS, ENTRY = ("servers", "stet"), {"command": 'C:\\Üser "x"\\stet', "args": ["mcp"], "env": {"A": "1"}}
VALUES = st.recursive(
    st.booleans() | st.integers() | st.text('ab"\\/*,{}\n é', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"/', max_size=3), inner, max_size=3),
    max_leaves=8,
)


def document(format, text):
    return Document("file", format, text.encode())


@given(st.dictionaries(st.sampled_from("abc"), VALUES, max_size=3), st.sampled_from([None, 2, 4, "\t"]), VALUES)
def test_any_json_gains_the_value_and_loses_it_without_a_trace(others, indent, value):
    text = json.dumps({"before": others, "servers": others, "after": 1}, indent=indent)
    (edited := document("JSON", text)).put(KEYS, value)
    assert json.loads(edited.content) == {"before": others, "servers": others | {"stet": value}, "after": 1}
    edited.drop(KEYS)
    assert edited.content.decode() == text


@given(st.lists(st.sampled_from(["", " ", "\n", "/* }, */", '// "x", ]\n']), min_size=13, max_size=13), st.booleans())
def test_comments_survive_wherever_they_stand(gaps, trailing):
    tokens = ["{", '"servers"', ":", "{", '"a"', ":", '"//"', ",", '"b"', ":1", "," * trailing, "}", "}"]
    text = "".join(token + gap for token, gap in zip(tokens, gaps, strict=True))
    (edited := document("JSONC", text)).put(KEYS, ENTRY)
    assert document("JSONC", edited.content.decode()).get(("servers",)) == {"a": "//", "b": 1, "stet": ENTRY}
    edited.drop(KEYS)
    assert "".join(edited.content.decode().split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("JSON", '\ufeff{\r\n\t"servers": {\r\n\t\t"a": 1.50\r\n\t}\r\n}\r\n'),
        ("JSONC", '// top\n{\n  "servers": {\n    "a": {} // mine\n    // "b": {}\n  },\n}\n'),
        ("JSONC", '{\n  "servers": {\n    // none yet\n  }\n}'),
        ("JSON5", "{ /* c */ n: [0x1F, .5, +1, 2., NaN], s: 'it\\'s \\\n\"', servers: {\n  $a: null,\n}, }"),
        ("TOML", '# top\nmodel = "x" # why\n\n[servers.a]\ncommand = "a"\n\n# on tui\n[tui]\nx = [\n  1, # one\n]\n'),
        ("TOML", 'servers.a.command = "a"\nnote = """\n[servers.stet]\n"""\n'),
        ("TOML", '[servers]\r\n"a=b" = { command = "a" }\r\n'),
    ],
)
def test_a_file_is_the_same_after_a_value_comes_and_goes(format, text):
    (edited := document(format, text)).put(KEYS, ENTRY)
    assert document(format, edited.content.decode()).get(KEYS) == ENTRY
    assert edited.content.count(b"\r\n") == (edited.content.count(b"\n") if "\r" in text else 0)
    edited.drop(KEYS)
    assert edited.content.decode() == text


@pytest.mark.parametrize(
    "text",
    [
        'servers = { a = { command = "a" } } # mine\n',
        '[servers]\nstet = { command = "old" }\na.command = "a" # mine\n',
        '[servers."stet"]\ncommand = "old"\n\n# mine\n[servers.a]\ncommand = "a"\n[servers.stet.env]\nB = "2"',
    ],
)
def test_toml_is_edited_however_its_tables_are_written(text):
    (edited := document("TOML", text)).put(KEYS, ENTRY)
    assert edited.get(("servers",)) == {"a": {"command": "a"}, "stet": ENTRY}
    edited.drop(KEYS)
    assert edited.get(("servers",)) == {"a": {"command": "a"}}
    assert b"# mine" in edited.content


@pytest.mark.parametrize(
    "text",
    ["", "# only this\n", "model: x # why\n# end\n", "memory:\n    # on size\n    size: 3\n\n# next\nz: |\n  text\n",
     "memory: {size: 3}\n", "memory: {}\n", "---\na: 1\n...\n"],
)  # fmt: skip
def test_yaml_is_the_same_after_a_value_comes_and_goes(text):
    (edited := document("YAML", text)).put(("memory", "provider"), "stet")
    assert document("YAML", edited.content.decode()).get(("memory", "provider")) == "stet"
    edited.drop(("memory", "provider"))
    assert edited.content.decode() == text


@pytest.mark.parametrize("text", ["memory: # c\na: 1", "memory:\n  provider: # c\n", "memory:\n  provider: '' # c\n"])
def test_an_empty_yaml_value_is_filled(text):
    (edited := document("YAML", text)).put(("memory", "provider"), "stet")
    assert edited.get(("memory", "provider")) == "stet"
    assert b" # c\n" in edited.content


def test_a_change_that_would_reach_another_value_is_refused():
    with pytest.raises(InvalidInputError, match="on its own"):
        document("YAML", "memory: &both\n  size: 3\nother: *both\n").put(("memory", "provider"), "stet")


@pytest.mark.parametrize(
    ("format", "text"),
    [("JSON", '{"hunter2": 1,}'), ("JSON", "// c\n{}"), ("JSONC", "{hunter2: 1}"), ("JSONC", "{} /* open"),
     ("JSON5", "{a: 1 b: 'hunter2'}"), ("JSON5", "{a: [1,"), ("JSON5", "[" * 5000), ("TOML", "a = hunter2"),
     ("YAML", "a: hunter2: [")],
    ids=range(9),
)  # fmt: skip
def test_what_does_not_parse_is_refused_without_being_quoted(format, text):
    with pytest.raises(InvalidInputError, match=f"not valid {format}") as caught:
        document(format, text)
    assert "hunter2" not in str(caught.value)
