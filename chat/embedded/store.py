"""The cache of converted models, which every installation of one user shares."""

import json
import shutil
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock

from chat.embedded.download import Progress, download


def model_file(progress: Progress | None = None) -> Path:
    """Return the embedded model's GGUF file, downloading and converting it the first time."""
    model = settings.LONGTHREAD_EMBEDDED_MODEL
    if model.lower().endswith(".gguf"):
        if not Path(model).is_file():
            raise FileNotFoundError(f"LONGTHREAD_EMBEDDED_MODEL names {model}, which is no file")
        return Path(model)

    name = model.replace("/", "--")
    models = settings.LONGTHREAD_CACHE_DIR / "models"
    target = models / f"{name}.q8_0.gguf"
    if not target.exists():
        models.mkdir(parents=True, exist_ok=True)
        with FileLock(models / f"{name}.lock"):
            if not target.exists():
                _build(model, models / f"{name}.download", target, progress)
    return target


def _build(repository: str, folder: Path, target: Path, progress: Progress | None) -> None:
    # NumPy is needed for this one run only.
    from chat.embedded.convert import check_config, convert

    def fetch_json(name: str) -> Any:
        return json.loads(download(repository, name, folder).read_bytes())

    folder.mkdir(exist_ok=True)
    config = fetch_json("config.json")
    check_config(config)
    draft = folder / target.name
    convert(
        config=config,
        tokenizer=fetch_json("tokenizer.json"),
        chat_template=fetch_json("tokenizer_config.json")["chat_template"],
        weights=download(repository, "model.safetensors", folder, progress),
        target=draft,
    )
    draft.replace(target)
    shutil.rmtree(folder)
