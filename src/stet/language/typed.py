"""Finding the sentences of a prompt that its author typed, as opposed to pasted, quoted or had generated."""

import re
from collections.abc import Iterator

from stet.text import host_markup, lexicon
from stet.text.sentences import sentence_spans

Span = tuple[int, int]

_LONGEST_PROMPT = 50_000  # characters that are read
_LONGEST_TYPED = 3000  # of more prose than this, only a short first and last paragraph are taken to be typed
_LONGEST_NOTE = 600  # a text with headings that is longer is a document
_LONGEST_QUOTED = 80  # a longer quotation is not a name or a phrase within the author's sentence
_WRAPPED = 60  # a shorter line was not broken for its width
_HIDDEN = "\0"

_CUES = {name: re.compile(pattern, re.VERBOSE) for name, pattern in lexicon.load("typed").items()}
_HOSTS = lexicon.load("wrappers")
_OWN_TAG = re.compile(rf"</?(?:{'|'.join(_HOSTS['kept'])})>")
_BLOCK = re.compile(
    r"""(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)
    | ^[ \t]*<(?P<tag>[A-Za-z][\w:-]*)(?:\ [^<>\n]{0,500})?>.*?(?:</(?P=tag)>|\Z)
    | <private>.*?(?:</private>|\Z)
    | \[(?:Image|Pasted\ text)\ \#[^\]\n]{0,40}\]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"\s*/[A-Za-z][\w:-]*(?=\s|$)")
_QUOTATION = re.compile(r'(?<!\w)"(?=\S)[^"\0]{1,3000}"|“[^“”\0]{1,3000}”|«[^«»\0]{1,3000}»|「[^「」\0]{1,3000}」')
_INLINE_CODE = re.compile(r"`[^`\n]{1,300}`")
_HEADING = re.compile(r"^[ \t]*#{1,6} \S", re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]|[A-Za-z]\))\s+")
_COLON = re.compile(r":(?=\s|$)|：")
_REFERENCE = re.compile(r" +(?:https?://|[@#/~]\w|[0-9a-f]{7,40}\b)")
_SHELL_PROMPT = re.compile(
    r"\s*(?:\(\S+\) )?(?:[$%❯➜λ]\s|>>> |\[?[\w.-]+@[\w.-]+[: ][^\n]{0,200}?[$#%](?:\s|$)|PS \S+>)"
)
_QUOTED_LINE = re.compile(r"\s*(?:>|#(?!\d)|(?:[-*•] |\d{1,2}\. )?\*\*[^*\n]+(?::\*\*|\*\*\s*(?:[:—–-]|$)))")
_MACHINE_LINE = re.compile(
    r"""^\s*(?:[|+{}\]]|@@|//|/\*|--|==|\[[^\]\d]{0,80}\d[^\]]{0,80}\])    # a table, a diff, code
    | ^\s*[\u2500-\u25ff⏺⎿✓✔✗✘✖⚠]                                            # a terminal's marks
    | ^\W{0,20}(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]\d|(?:\S+\ ){0,2}\d\d?:\d\d:\d\d)                # a log's time
    | ^\W{0,20}(?:\w+\ )?(?:ERR(?:OR)?|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?|PASS|TRACE|E\ \ )\b
    | ^\s*(?:Uncaught\ )?(?:[\w.]*(?:Error|Exception|Warning)|error|warning|fatal|hint|panic|remote)(?:\[\w+\])?:
    | ^\s*(?:Traceback|npm\ (?:warn|error|notice)|diff\ --git|at\ \S+\ \(|File\ ".*",\ line\ \d)
    | ^\s*\S+:\d+(?::|\s*$) | ^\s*"[\w-]+":\s | ^\s*[\w.]+\ ?:?=\ ?\S+$
    | ^\s*(?:def|class|func|fn|function)\ \w+[(:<] | ^\s*(?:import\ [\w.]+$|from\ [\w.]+\ import\ )
    | (?:[{}]|[)\]'"];)\s*$ | \S\ {6,}\S | [│┃]""",
    re.VERBOSE,
)


def typed_spans(prompt: str) -> list[Span]:
    """Return the start and end of each sentence that the prompt's author typed, in order.

    Left out are code, logs, shell sessions, quotations, documents and plans, text that is announced as someone else's,
    and what a host adds. The arguments of a slash command are typed. Spans hold no list marker or outer space.
    """
    text = _hide_blocks(prompt[:_LONGEST_PROMPT])
    shape = _INLINE_CODE.sub(_as_one_word, _QUOTATION.sub(_as_one_word, text))
    spans = [
        (start, end)
        for line in _join_wrapped(shape, list(_prose_lines(shape)))
        for start, end in _sentences(shape, line)
        if not _is_quotation(text[start:end])
    ]
    if sum(end - start for start, end in spans) > _LONGEST_TYPED or len(prompt) > _LONGEST_PROMPT:
        return _at_the_ends(prompt, spans)
    return spans


def typed_sentences(prompt: str) -> list[str]:
    """Return the text of each of `typed_spans`."""
    return [prompt[start:end] for start, end in typed_spans(prompt)]


def is_mostly_typed(prompt: str) -> bool:
    """Tell whether the author typed more than half of a prompt."""
    return 2 * sum(map(len, typed_sentences(prompt))) > len(prompt)


def _hide_blocks(prompt: str) -> str:
    """Return the prompt, at the same length, with markup, fenced code and documents overwritten."""
    text = prompt.replace("\r", " ").replace("\ufeff", " ")
    for start, end in host_markup.host_spans(text):
        text = text[:start] + _HIDDEN * (end - start) + text[end:]
    text = _BLOCK.sub(_hidden, _OWN_TAG.sub(_hidden, text))
    opening = len(text) - len(text.lstrip(f"{_HIDDEN} \n\t"))
    if _CUES["generated"].match(text, opening):
        return ""
    if command := _COMMAND.match(text, opening):
        text = text[:opening] + _hidden(command) + text[command.end() :]
    heading = _HEADING.search(text)
    if heading and len(text) - heading.start() > _LONGEST_NOTE:
        return text[: heading.start()]
    return text


def _hidden(match: re.Match[str]) -> str:
    """Return a filler of the same length as a match."""
    return _HIDDEN * len(match[0])


def _as_one_word(quoted: re.Match[str]) -> str:
    """Return a stand-in of the same length in which no sentence ends, but at its closing mark."""
    text = quoted[0]
    return text[0] + "x" * (len(text) - 3) + text[-2:].replace("\n", "x")


def _prose_lines(text: str) -> Iterator[Span]:
    """Yield the lines, or parts of lines, that are neither a program's output nor announced as pasted."""
    lines = list(re.finditer(rf"{_HIDDEN}+|[^\n{_HIDDEN}]+|\n(?=[ \t]*\n)", text.rstrip()))
    in_output = in_shell = is_announced = in_list = False
    for line in lines:
        words = line[0]
        if not words.strip():
            in_output = in_shell = False
            continue
        in_shell = in_shell or bool(_SHELL_PROMPT.match(words))
        is_output = in_shell or bool(_MACHINE_LINE.search(words)) or _is_indented(text, line, in_list)
        if is_output or words[0] == _HIDDEN or _QUOTED_LINE.match(words) or _QUOTATION.fullmatch(words.strip()):
            in_output, is_announced = is_output, False
            continue
        if is_announced:  # pasted prose has no mark at its end, so all that follows may be part of it
            return
        if in_output and line is not lines[-1]:
            continue
        in_list = bool(_BULLET.match(words))
        colon = _announcing_colon(words)
        yield line.start(), line.start() + (colon or len(words))
        is_announced = colon is not None and not _QUOTATION.match(words[colon:].strip())
        in_output = is_announced and bool(words[colon:].strip())


def _is_indented(text: str, line: re.Match[str], in_list: bool) -> bool:
    """Return whether a line is set in, as code and text copied from a terminal are, and does not continue a list."""
    follows_a_line = line.start() > 0 and text[line.start() - 1] == "\n"
    return follows_a_line and not in_list and line[0].startswith(("  ", "\t"))


def _announcing_colon(line: str) -> int | None:
    """Return the place after a colon that introduces someone else's text, if the line has one."""
    for colon in _COLON.finditer(line):
        if _REFERENCE.match(line, colon.end()):
            continue
        before = line[max(0, colon.start() - 200) : colon.start()]
        sentence = before[sentence_spans(before)[-1][0] :].lower().replace("’", "'")
        if _CUES["handing"].search(sentence) and not _CUES["owning"].search(sentence):
            return colon.end()
    return None


def _join_wrapped(text: str, lines: list[Span]) -> list[Span]:
    """Return the lines, with those joined that were broken in the middle of a sentence."""
    joined: list[Span] = []
    for start, end in lines:
        if joined and text[joined[-1][1] : start] == "\n":
            before = text[slice(*joined[-1])].rstrip()
            is_unfinished = len(before) >= _WRAPPED and (before[-1].isalnum() or before[-1] == ",")
            if is_unfinished and text[start:end].lstrip()[:1].islower() and not _BULLET.match(text, start):
                joined[-1] = joined[-1][0], end
                continue
        joined.append((start, end))
    return joined


def _sentences(text: str, line: Span) -> Iterator[Span]:
    """Yield the span of each sentence in a line, without its list marker or outer space."""
    bullet = _BULLET.match(text, *line)
    offset = bullet.end() if bullet else line[0]
    words = text[offset : line[1]].replace("\n", " ")
    for start, end in sentence_spans(words):
        sentence = words[start:end]
        if any(map(str.isalpha, sentence)):
            yield offset + end - len(sentence.lstrip()), offset + start + len(sentence.rstrip())


def _is_quotation(sentence: str) -> bool:
    """Return whether a sentence is nothing but a quotation, or mostly a long one."""
    own = _QUOTATION.sub("", sentence)
    quoted = len(sentence) - len(own)
    return not any(map(str.isalpha, own)) or quoted > max(_LONGEST_QUOTED, len(own))


def _at_the_ends(prompt: str, spans: list[Span]) -> list[Span]:
    """Return the spans in the first and the last paragraph, where those are short."""
    breaks = [found.start() for found in re.finditer(r"\n\s*\n", prompt.rstrip())] or [len(prompt)]
    ends = [(0, breaks[0]), (breaks[-1], len(prompt))]
    short = [(first, last) for first, last in ends if last - first < _LONGEST_TYPED / 3]
    return [(start, end) for start, end in spans if any(first <= start < last for first, last in short)]
