"""Finds a model by its folder or its hub name. Only a first use, or a repair, opens a connection."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from stet.encoders import PRESET_REVISIONS, PRESETS, cache
from stet.encoders.failures import reason
from stet.encoders.files import OPTIONAL, REQUIRED, ModelFiles, choose_weights
from stet.errors import ModelError

_HUB_NAME = re.compile(r"(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_LONGEST_WAIT = 30


def locate(name: str) -> ModelFiles:
    """Return the files of the model with this folder or hub name, downloading them if need be."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        return ModelFiles.in_folder(name, folder.absolute())
    if not _HUB_NAME.fullmatch(name):
        raise ModelError(
            f"The model {name!r} is neither a folder nor a hub name. "
            f"Give a model's folder, a name such as 'intfloat/e5-small-v2', or one of: {', '.join(PRESETS)}."
        )
    if files := _as_last_used(name):
        return files
    files = _cached_or_downloaded(name)
    cache.write_note(_note(name), "\n".join([files.folder.name, files.weights, *_present(files)]))
    return files


def pinned(name: str, revision: str) -> ModelFiles:
    """Return the local files of one revision of a hub model: its config, tokenizer and safetensors.

    Any that is missing or damaged is downloaded first.
    """
    files = ModelFiles(name, _repository(name) / "snapshots" / revision, "model.safetensors")
    missing = [file for file in (*REQUIRED, files.weights) if not _is_intact(files.folder / file)]
    if missing:
        _listing(name, revision)  # fails at once when there is no network
    for file in missing:
        _fetch(name, file, revision)
    return files


def _repository(name: str) -> Path:
    return cache.downloads() / f"models--{name.replace('/', '--')}"


def _note(name: str) -> str:
    return f"snapshots/{_repository(name).name}"


def _as_last_used(name: str) -> ModelFiles | None:
    """Return the snapshot that was last used, if it is intact.

    Other programs share the cache, and a newer one would orphan every stored vector.
    """
    match cache.read_note(_note(name)).splitlines():
        case [commit, weights, *used]:
            files = ModelFiles(name, _repository(name) / "snapshots" / commit, weights)
            if used and all(_is_intact(files.folder / file) for file in used):
                return files
    return None


def _cached_or_downloaded(name: str) -> ModelFiles:
    # Another program may have fetched the weights without the pooling, so only a preset is taken on trust.
    cached = _any_snapshot(name)
    if cached and cached.folder.name == PRESET_REVISIONS.get(name):
        return cached
    try:
        return _download(name)
    except ModelError:
        if cached:
            return cached
        raise


def _any_snapshot(name: str) -> ModelFiles | None:
    """Return a whole snapshot from the cache: a preset's own revision if it is there, or else the newest."""
    newest_first = sorted(_repository(name).glob("snapshots/*"), key=os.path.getmtime, reverse=True)
    for folder in sorted(newest_first, key=lambda folder: folder.name != PRESET_REVISIONS.get(name)):
        with suppress(ModelError):
            files = ModelFiles.in_folder(name, folder)
            if all(_is_intact(folder / file) for file in _present(files)):
                return files
    return None


def _present(files: ModelFiles) -> list[str]:
    settings = [file for file in REQUIRED + OPTIONAL if os.path.lexists(files.folder / file)]
    return settings + [file.relative_to(files.folder).as_posix() for file in files.weight_files]


def _is_intact(file: Path) -> bool:
    """Return whether a cached file matches the hash that names its blob: SHA-256 if it is large, else git's."""
    if not file.is_file():
        return False
    expected = file.readlink().name if file.is_symlink() else ""
    if len(expected) == 64:
        return cache.file_digest(file) == expected
    if len(expected) == 40:
        content = file.read_bytes()
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == expected
    return True


def _download(name: str) -> ModelFiles:
    """Download the files of one commit: a preset's own revision, or else the newest."""
    commit, offered = _listing(name, PRESET_REVISIONS.get(name))
    weights = choose_weights(name, offered.__contains__)
    settings = [_fetch(name, file, commit) for file in REQUIRED + OPTIONAL if file in offered]
    ModelFiles(name, settings[0].parent, weights).check_runnable()
    # The weights come last, so that a snapshot which has them is whole.
    for file in sorted((file for file in offered if file.startswith(weights)), reverse=True):
        _fetch(name, file, commit)
    return ModelFiles(name, settings[0].parent, weights)


def _listing(name: str, revision: str | None) -> tuple[str | None, set[str]]:
    """Return a revision's commit and files. There are no retries, so that a machine with no network fails at once."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, errors, model_info

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the host may have imported the library already
    try:
        info = model_info(name, revision=revision, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT))
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise ModelError(
                f"There is no folder {name}, and the hub offers no such model. "
                "Check the name, or set HF_TOKEN if the model is private."
            ) from error
        raise ModelError(
            f"The model {name} is not on this machine, or is damaged, and the hub is out of reach ({reason(error)}). "
            "Connect once to download it, or name a folder that holds it."
        ) from error
    return revision or info.sha, {file.rfilename for file in info.siblings or ()}


def _fetch(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    for again in (False, True):
        try:
            path = Path(
                hf_hub_download(name, file, revision=revision, cache_dir=cache.downloads(), force_download=again)
            )
        except Exception as error:
            raise ModelError(
                f"Cannot download {file} of {name} ({reason(error)}). "
                f"Check the network and that {cache.downloads()} can be written, then try again."
            ) from error
        if _is_intact(path):
            return path
    raise ModelError(f"The download of {file} of {name} does not match its checksum. Check any proxy, then try again.")
