"""Every failure is a `StetError`, whose message is one line: the cause, then what to do next."""


class StetError(Exception):
    """The base of all that Stet raises."""


class InvalidInputError(StetError, ValueError):
    """An argument or a setting cannot be used. Nothing was changed."""


class NotFoundError(StetError, LookupError):
    """No such memory, key or project is visible from this scope."""


class NotPermittedError(StetError):
    """Only a person may do this, and the caller is an agent."""


class StalePlanError(StetError):
    """The store has changed since an erasure was planned."""


class ModelError(StetError):
    """An embedder or a reranker cannot be loaded or run."""


class MissingExtraError(StetError, ImportError):
    """A feature needs an optional dependency."""

    @classmethod
    def of(cls, feature: str, extra: str) -> "MissingExtraError":
        """Return the error for a feature whose extra is not installed, with the command that installs it."""
        return cls(f"{feature} needs the '{extra}' extra. In Stet's folder, run: pip install '.[{extra}]'")


class StoreError(StetError):
    """The store cannot be opened, read or written."""


class StoreBusyError(StoreError):
    """The store was locked for too long, or could not be reached. The call is safe to retry."""


class StoreFormatError(StoreError):
    """The file is not a store, is damaged, needs another key, or was written by a newer Stet."""
