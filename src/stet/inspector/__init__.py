"""Provides the files of the inspector's page, and the headers that they must be served with."""

from pathlib import Path

from stet.errors import NotFoundError

_PAGE = Path(__file__).with_name("page")
# Not from `mimetypes`: on Windows it reads the registry, which may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FILES = {path.relative_to(_PAGE).as_posix(): path for path in _PAGE.rglob("*") if path.suffix in _TYPES}


def file(name: str) -> tuple[bytes, str]:
    """Return the content and the media type of one of the page's files, or raise `NotFoundError`."""
    if (path := _FILES.get(name)) is None:
        raise NotFoundError("The inspector has no such file. Reload the page.")
    return path.read_bytes(), _TYPES[path.suffix]
