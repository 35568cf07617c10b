"""What each reader finds in a file, however that was saved, with no store involved."""

import json
import sqlite3
import sys
import zipfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import pytest

import stet
from stet.ingest import formats, inputs
from stet.ingest.readers import json_rows, transcripts
from stet.ingest.source_records import Fault, SourceRecord
from stet.ingest.times import moment
from stet.text.host_markup import unwrapped
from tests.traces import on_disk

SAMPLES = Path(__file__).parent / "samples"
SESSION = [
    "We decided to use Postgres 16 for the billing service. Set up app.py.", "I set up app.py.",
    "Actually, billing uses Postgres 17.", "Noted.",
]  # fmt: skip
EXPECTED = {
    "claude-code.jsonl": ("claude-code", SESSION),
    "codex.jsonl": ("codex", [SESSION[0], "Edited app.py", *SESSION[1:]]),
    "gemini.jsonl": ("gemini", SESSION),
    "chatgpt.json": ("chatgpt", ["Plan a trip to Genève", "Take the train."]),
    "claude-ai.json": ("claude-ai", ["Plan a trip to Genève", "Take the train."]),
    "mem0.json": ("mem0", ["Zoë drinks her café black", "The office is in Lyon"]),
    "zep.json": ("zep", ["Zoë lives in Lyon", "Zoë lives in Porto", "Acme: A maker of anvils", "I play the oboe"]),
    "mcp-memory.jsonl": ("mcp-memory", [
        "Zoë: Speaks Czech", "Zoë: Speaks Welsh", "Acme: company", "Zoë works at Acme",
    ]),
    "records.jsonl": ("jsonl", ["The café opens at 8", "Where do backups go?", "To cold storage."]),
    "table.csv": ("csv", [
        "The café opens at 8, except on Sundays", "Backups run at 02:00", 'Bo said "ship it" on the call',
        "Invoices are archived quarterly",
    ]),
    "rules.mdc": ("rules", [
        "Indent with tabs in Go.", "Indent with spaces in Python,\nfour at a time.", "Wrap at 100 columns.",
        "Never do any of these: push to main", "Never do any of these: edit generated files",
        "Run the tests before each commit, since the build on the server takes\n"
        "half an hour to tell you about a café typo:\n\n```sh\nmake test\n```",
    ]),
}  # fmt: skip


def findings(path, order=None):
    with inputs.inputs(path, []) as found:
        return [f for i in found if (name := formats.detect(i, is_named=True)) for f in formats.read(i, name, order)]


def items(path):
    return [found for found in findings(path) if isinstance(found, SourceRecord)]


def texts(path):
    return [item.text for item in items(path)]


def faults(path):
    return [(found.line, found.reason) for found in findings(path) if isinstance(found, Fault)]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", EXPECTED)
def test_a_format_is_detected_and_gives_only_what_was_said(name):
    with inputs.inputs(SAMPLES / name, []) as found:
        assert (formats.detect(next(found), is_named=False), texts(SAMPLES / name)) == EXPECTED[name]
    assert faults(SAMPLES / name) == []


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_gives_the_same_however_it_was_saved(saved, name):
    def read(path):
        return [(i.text, i.role, i.speaker, i.dated and i.at, i.ref, i.place, i.tags, i.meta) for i in items(path)]

    text, clean = (SAMPLES / name).read_text("utf-8"), read(SAMPLES / name)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        for newline in ("\n", "\r\n", "\r"):
            path = saved(name, text.replace("\n", newline).encode(encoding, "replace"))
            assert (read(path), faults(path)) == (clean, []), (encoding, newline)


@pytest.mark.parametrize("name", EXPECTED)
def test_damage_gives_no_traceback(saved, name):
    random, data = Random(name), (SAMPLES / name).read_bytes()
    for _ in range(40):
        start, damaged = random.randrange(len(data)), bytearray(data)
        damaged[start : start + random.choice([0, 1, 30, 10**6])] = random.choice(
            [b"", b'"', b"[", b"\n", b"\0\xff", b"}"]
        )
        with suppress(stet.InvalidInputError):
            assert all(item.text.strip() for item in items(saved(name, bytes(damaged))))


@pytest.mark.parametrize("name", [name for name in EXPECTED if ".json" in name])
def test_a_field_of_any_other_type_gives_no_traceback(db, saved, name):
    def spoiled(value):
        if random.random() < 0.08:
            return random.choice([None, 7, -1e400, True, "", "\ud800", "x" * 1001, [], [None, {}], {}, {"type": []}])
        if isinstance(value, dict):
            return {key: spoiled(inner) for key, inner in value.items()}
        return [spoiled(inner) for inner in value] if isinstance(value, list) else value

    random, text = Random(name), (SAMPLES / name).read_text("utf-8")
    rows = [json.loads(line) for line in text.splitlines()] if name.endswith("l") else [json.loads(text)]
    for attempt in range(40):
        saved(f"{attempt}-{name}", [spoiled(row) for row in rows])
    folder = saved(name, rows).parent
    with stet.open(db, embedder="none") as mem:
        assert mem.sources.load(folder).stored >= len(EXPECTED[name][1])
        for path in folder.glob("*-*.json*"):
            with suppress(stet.InvalidInputError):
                mem.sources.load(path, format=EXPECTED[name][0])
        assert mem.audit.verify().ok


def user(text, **more):
    return {"type": "user", "sessionId": "s", "uuid": text[:9], "message": {"role": "user", "content": text}, **more}


def test_of_claude_codes_user_lines_only_typed_words_count(saved):
    queued = {"type": "queued_command", "prompt": "And lint it", "commandMode": "prompt", "origin": {"kind": "human"}}
    lines = [
        user("Fix it<system-reminder>Be brief</system-reminder>\n<stet-memory>old</stet-memory>"),
        {"type": "attachment", "uuid": "q", "attachment": queued},
        {"type": "attachment", "attachment": queued | {"commandMode": "task-notification"}},
        user("<command-name>/x</command-name>\n<command-args>the API</command-args>"),
        user("Expanded body", isMeta=True),
        user("<bash-input>ls</bash-input>"),
        user("An agent has finished", origin={"kind": "task-notification"}),
        user("Look into it", isSidechain=True),
        user("[Request interrupted by user]"),
        user("A copy of a prompt", type="api-request-blob"),
    ]
    assert texts(saved("a.jsonl", lines)) == ["Fix it", "And lint it", "the API"]


def test_gemini_neither_retells_what_a_summary_kept_nor_gives_a_files_content(saved):
    def line(type, *parts, **more):
        return {"id": parts[0], "type": type, "content": [{"text": part} for part in parts], **more}

    lines = [
        {"sessionId": "s", "projectHash": "h"},
        line("user", "Read @a.py", "\n--- Content from referenced files ---", "x = 1"),
        line("user", "<state_snapshot>So far</state_snapshot>"),
        line("user", "Read @a.py"),
        {"$patch": {}},
        line("user", "<hook_context>Recalled</hook_context>", "Go on"),
    ]
    assert texts(saved("a.jsonl", lines)) == ["Read @a.py", "Go on"]
    whole = json.dumps({**lines[0], "messages": lines[1:2]}, indent=2)
    assert [(item.text, item.conversation) for item in items(saved("older.json", whole))] == [("Read @a.py", "s")]


@pytest.mark.parametrize("client", transcripts.READERS)
def test_reading_on_from_any_offset_gives_each_turn_once_as_an_import_does(saved, client):
    data = (SAMPLES / f"{client}.jsonl").read_bytes()
    imported = [(item.conversation, item.ref, item.text) for item in items(SAMPLES / f"{client}.jsonl")]
    for cut in range(0, len(data), 397):
        reader = transcripts.READERS[client](saved("a.jsonl", data[:cut]))
        first, offset = reader.read(), reader.offset
        rest = transcripts.READERS[client](saved("a.jsonl", data)).read(after=offset)
        assert reader.read() == rest
        assert [(turn.conversation, turn.ref, turn.text) for turn in first + rest] == imported


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("<stet-memory>\nold\n</stet-memory>\nHello", "Hello"),
        ("Hello\n<stet-memory>cut sho", "Hello"),
        ("What is a <system-reminder> for?", "What is a <system-reminder> for?"),
        ("Strip `<stet-memory>` and `</stet-memory>`", "Strip `<stet-memory>` and `</stet-memory>`"),
        ("# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nHello", "Hello"),
        ("Be brief.\n## My request:\nHello", "Be brief.\n## My request:\nHello"),
        ("<div>Hello</div>", "<div>Hello</div>"),
    ],
)
def test_a_wrapper_goes_and_a_mention_of_one_stays(message, said):
    assert unwrapped(message) == said


@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_array_is_read_across_every_boundary_of_its_buffer(saved, monkeypatch, indent):
    rows = [{"text": f'é "{n}" 😀' * (n % 9 + 1), "importance": 0.125, "more": [True, None]} for n in range(60)]
    path = saved("a.json", json.dumps({"count": 12345678, "results": rows}, indent=indent))
    for size in (7, 16, 61):
        monkeypatch.setattr(json_rows, "_CHUNK", size)
        assert texts(path) == [row["text"] for row in rows]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": oops}\n{"text": "b"}\n', 2, "not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"txet": "x"}\n{"text": "b"}\n', 2, "has no text"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\n{"text": "c', 3, "still being written"),
        ("a.jsonl", '{"text": "a"}\n' + "[" * 100_000 + '\n{"text": "b"}\n', 2, "deeper than the limit"),
        ("a.json", '[\n {"text": "a"},\n {"text": oops,\n  "x": 1},\n {"text": "b"}\n]\n', 3, "not valid JSON"),
        ("a.json", '[\n {"text": "a"},\n {"text": "b"},\n {"text": "c', 4, "still being written"),
        ("a.json", '{"text": "a"}\noops\n{"text": "b"}\n', 2, "not valid JSON"),
        ("a.csv", 'text,tags\na,\n"open,\nb,\n', 3, "quotes"),
        ("a.csv", "text,tags\na,\nx,y,z\nb,\n", 3, "3 cells"),
        ("a.csv", "text,tags\na,\nb,\nhal", 4, "still being written"),
        ("a.csv", "text,date\na,\nx,soon\nb,\n", 3, "'soon' is not a date"),
        ("a.csv", "text,date\na,\nx,01/02/2024\nb,\n", 3, "--dates dmy or mdy"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_bad_record_is_named_by_its_line_and_stops_no_other(saved, name, content, line, cause):
    ((at, reason),) = faults(path := saved(name, content))
    assert (texts(path), at) == (["a", "b"], line)
    assert cause in reason


@pytest.mark.parametrize(
    "content",
    [
        "Notes\n\nExported by Ana;;\nCreated At;Note\n2024-05-13;One, two\n;\n",
        "sep=|\ndate|text\n2024-05-13|One, two\n",
        '"Text"\t"Date"\t\n"One, two"\t13 May 2024\t\n',
        'text, date\n"One, two", 13.05.2024\ntext, date\n',
    ],
)
def test_a_spreadsheets_habits_change_nothing(saved, content):
    assert [(i.text, i.at) for i in items(saved("a.csv", content))] == [
        ("One, two", datetime(2024, 5, 13).astimezone())
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_chats_messages_take_its_id_and_time_whatever_stands_around_the_json(saved, indent):
    chat = {"id": "c1", "date": "2024-05-13T14:30Z", "messages": [{"role": "user", "content": "Hello"}]}
    for name, text in (("a.json", json.dumps(chat, indent=indent)), ("a.jsonl", json.dumps(chat))):
        found = items(saved(name, f"// A chat\n```json\n{text}\n```"))
        assert [(i.text, i.conversation, i.at) for i in found] == [("Hello", "c1", moment(chat["date"]))]


def test_one_clear_date_or_an_option_tells_how_to_read_the_others(saved):
    path = saved("a.csv", "text,date\na,01/02/2024\nb,25/12/2024\n")
    assert items(path)[0].at == datetime(2024, 2, 1).astimezone()
    assert findings(saved("a.csv", "text,date\na,01/02/2024\n"), "mdy")[0].at == datetime(2024, 1, 2).astimezone()


@pytest.mark.parametrize(
    "spelling",
    [
        1715610600, "1715610600000", 1715610600e6, "2024-05-13T16:30:00+02:00", "2024-05-13 14:30:00 UTC",
        "Mon, 13 May 2024 14:30:00 GMT", "May 13, 2024 2:30 PM Z", "Mon May 13 2024 16:30:00 GMT+0200 (CEST)",
        "5/13/2024 7:30 AM PDT",
    ],
)  # fmt: skip
def test_spellings_of_one_time(spelling):
    assert moment(spelling) == datetime(2024, 5, 13, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["4 mars 2025", "4. März 2025", "4 de março de 2025", "04-Mrz-25", "4 maart 2025"])
def test_months_in_other_languages(spelling):
    assert moment(spelling) == moment("2025-03-04")


@pytest.mark.parametrize("unclear", ["May 13", "2024", "yesterday", "13 May 2024 14:30 IST", "31/31/2024", [1], 1e300])
def test_what_names_no_one_time_is_refused(unclear):
    with pytest.raises(stet.InvalidInputError, match="not a date"):
        moment(unclear)


def test_other_ways_of_writing_rules(saved):
    assert texts(saved("USER.md", "Likes tea\n\nand cake\n§\nLives in Lyon")) == [
        "Likes tea\n\nand cake",
        "Lives in Lyon",
    ]
    assert texts(saved(".cursorrules", "Use pnpm\nPrefer named exports\n")) == ["Use pnpm", "Prefer named exports"]
    assert texts(saved("a.mdc", "---\nglobs: [*.ts\nalwaysApply: true\n\n- Use pnpm\n")) == ["Use pnpm"]
    rule = items(SAMPLES / "rules.mdc")[1]
    assert (rule.heading, rule.lines, rule.meta) == ("Apollo > Style", (13, 14), {"globs": "*.{ts,tsx}, **/*.js"})


def test_an_archive_that_would_unpack_to_a_huge_size_is_refused_unread(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 30_000_000)
    with pytest.raises(stet.InvalidInputError, match="the limit is 100 times its own size"):
        findings(path)


def test_claudes_memories_and_a_projects_instructions_are_cut_into_statements(saved):
    memories = [{"conversations_memory": "**Work**\n\nAna is a nurse.\n\nShe lives in Lyon.", "project_memories": {}}]
    project = {"name": "Thesis", "prompt_template": "Cite sources.", "docs": [{"content": "A draft"}]}
    assert [(i.heading, i.text) for i in items(saved("memories.json", json.dumps(memories)))] == [
        ("Work", "Ana is a nurse."),
        ("Work", "She lives in Lyon."),
    ]
    assert [(i.tags, i.text) for i in items(saved("p.json", json.dumps(project)))] == [(("Thesis",), "Cite sources.")]


@pytest.mark.parametrize("tool", ["midas", "inspeximus", "fidelis"])
def test_a_store_in_use_is_read_with_its_log_and_left_as_it_is_and_damage_gives_no_traceback(tmp_path, tool):
    random = Random(tool)
    with closing(sqlite3.connect(path := tmp_path / "theirs.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; " + (SAMPLES / f"{tool}.sql").read_text())
        before = on_disk(tmp_path)
        assert len(items(path)) == {"midas": 5, "inspeximus": 2, "fidelis": 2}[tool]
        assert on_disk(tmp_path) == before
        columns = db.execute("SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c").fetchall()
        for table, column in random.choices(columns, k=40):
            with suppress(sqlite3.IntegrityError):
                db.execute(f"UPDATE {table} SET {column} = ?", [random.choice([None, 7, b"\xff", "[1]", "{", 1e300])])
            with suppress(stet.InvalidInputError):
                assert all(item.text for item in items(path))


def test_mem0s_index_of_entities_holds_no_memories(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "chroma.sqlite3", isolation_level=None)) as db:
        db.executescript((SAMPLES / "fidelis.sql").read_text())
        db.execute("INSERT INTO embedding_metadata (id, key, string_value) VALUES (2, 'entity_type', 'PROPER')")
    assert [item.text for item in items(path)] == ["Backups run at 02:00"]


def test_a_lancedb_table_asks_for_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lancedb", None)
    (tmp_path / "memories.lance").mkdir()
    with pytest.raises(stet.MissingExtraError, match=r"\[lancedb\]"):
        findings(tmp_path)


@pytest.mark.parametrize(
    ("content", "rules"),
    [
        ("## Don't\n- Push to main\n- Guess\n## Do\n- Lint", ["Don't: Push to main", "Don't: Guess", "Lint"]),
        ("# Always use pnpm\n# Use cases\nShops.", ["Always use pnpm", "Shops."]),
        ("Things to avoid\n- Globals", ["Things to avoid: Globals"]),
        ("Code Style\n- Use tabs", ["Code Style: Use tabs"]),
        ("- Testing\n  - Use vitest\n- Ship daily", ["Testing: Use vitest", "Ship daily"]),
        ("Never use npm\n\n- Lint first", ["Never use npm", "Lint first"]),
        ("**Never use npm**\n\n*Recent months*\n\nWe moved to Lyon.", ["**Never use npm**", "We moved to Lyon."]),
    ],
)  # fmt: skip
def test_a_rule_keeps_its_meaning_and_a_title_is_no_rule(saved, content, rules):
    assert texts(saved("CLAUDE.md", content)) == rules


@pytest.mark.parametrize("title", ["", "Notes\n", "Notes,,\n", "Notes, by Ana\n"])
def test_neither_a_title_nor_a_row_is_taken_for_the_header(saved, title):
    assert texts(saved("a.csv", title + "Content,Class,Scope\nA,fact,project\nB,note,team\n")) == ["A", "B"]


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "memory": "A", "date": "13.05.2024", "tags": ["net"]},
        {"page_content": "A", "tags": "net", "metadata": {"created_at": "2024-05-13"}},
        {"Memory": "A", "Date Added": "2024-05-13", "Tag": "net"},
    ],
)
def test_a_date_is_found_wherever_the_record_has_it(saved, row):
    assert [(i.text, i.at, i.tags) for i in items(saved("a.jsonl", [row]))] == [("A", moment("2024-05-13"), ("net",))]


def test_a_fact_that_zep_has_ended_is_history_whatever_else_its_dump_leaves_out(saved):
    edges = [{"fact": "A", "valid_at": "2023-01-13", "invalid_at": "2024-06-13"}, {"fact": "B", "invalid_at": None}]
    assert [item.retired for item in items(saved("a.jsonl", edges))] == [True, False]


def test_chatgpts_markup_leaves_the_words_that_were_shown(saved):
    marked = (
        'Ask \ue200entity\ue202["people","Björn","baker"]\ue201 at \ue200url\ue202the mill\ue202turn0\ue201.'
        ' \ue200cite\ue202turn0search1\ue201 \ue203Go early\ue204【4:0†source】. \ue200image_group\ue202{"q":1}\ue201'
    )
    message = {"author": {"role": "assistant"}, "content": {"parts": [marked]}}
    path = saved("a.json", json.dumps([{"title": "Bread", "mapping": {"m": {"message": message}}}]))
    assert texts(path) == ["Ask Björn at the mill. Go early."]


def test_a_file_that_only_resembles_a_format_is_not_read_as_it(saved):
    record = {"uuid": "a", "created_at": "2024-01-13", "name": "Ana", "summary": "Short", "text": "The whole of it"}
    assert texts(saved("a.jsonl", [record])) == ["The whole of it"]
    assert texts(saved("a.txt", note := 'The API answers\n{"text": "ok"}')) == [note]


def test_a_list_too_deep_to_read_is_refused_with_the_limit(saved):
    path = saved("CLAUDE.md", "".join(f"{'  ' * depth}- Go on\n" for depth in range(40)))
    assert faults(path) == [(None, "Line 21 is nested more than 20 lists deep. Flatten it.")]
