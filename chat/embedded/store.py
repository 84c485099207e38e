"""The cache of converted models, which every installation of one user shares."""

import json
import shutil
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock

from chat.embedded.download import Progress, download, download_all
from memory.built_in import BuiltIn


def is_at_hand(model: BuiltIn) -> bool:
    return _path(model.source).is_file()


def model_file(model: BuiltIn, progress: Progress | None = None) -> Path:
    """Return the embedded model's GGUF file, downloading and converting it the first time."""
    source, target = model.source, _path(model.source)
    if target.is_file():
        return target
    if target == Path(source):
        raise FileNotFoundError(f"LONGTHREAD_EMBEDDED_MODEL names {source}, which is no file")
    name = source.replace("/", "--")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{name}.lock")):
        if not target.exists():
            _build(source, target.with_name(f"{name}.download"), target, progress)
    return target


def _path(source: str) -> Path:
    if source.lower().endswith(".gguf"):
        return Path(source)
    folder: Path = settings.LONGTHREAD_CACHE_DIR / "models"
    return folder / f"{source.replace('/', '--')}.q8_0.gguf"


def _build(repository: str, folder: Path, target: Path, progress: Progress | None) -> None:
    # NumPy is needed for this one run only.
    from chat.embedded.convert import check_config, convert

    def fetch_json(name: str) -> Any:
        return json.loads(download(repository, name, folder).read_bytes())

    folder.mkdir(exist_ok=True)
    config = fetch_json("config.json")
    check_config(config)
    shards = ["model.safetensors"]
    if config["model_type"] == "granite":
        shards = sorted(set(fetch_json("model.safetensors.index.json")["weight_map"].values()))
    draft = folder / target.name
    convert(
        config=config,
        tokenizer=fetch_json("tokenizer.json"),
        chat_template=fetch_json("tokenizer_config.json")["chat_template"],
        weights=download_all(repository, shards, folder, progress),
        target=draft,
    )
    draft.replace(target)
    shutil.rmtree(folder)
