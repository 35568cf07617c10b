"""Where a model's files are."""

import os
from pathlib import Path

from stet.errors import ModelError

GRAPH = "onnx/model_quantized.onnx"
_FILES = ("config.json", "tokenizer.json", GRAPH)


def locate(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    home = Path(os.environ.get("HF_HOME") or "~/.cache/huggingface").expanduser()
    for folder in (home / "hub" / f"models--{name.replace('/', '--')}").glob("snapshots/*"):
        if all((folder / file).is_file() for file in _FILES):
            return folder
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:
        raise ModelError(f"Cannot download {name}. Check the name and the network.") from error
    return Path(paths[0]).parent
