"""Downloads a model's files from the Hugging Face Hub, going on from where a last try ended."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

Progress = Callable[[int, int], None]


class DownloadError(Exception):
    pass


def download(repository: str, name: str, folder: Path, progress: Progress | None = None) -> Path:
    """Return the whole file, in `folder`. `progress` is given the bytes done and their total.

    The caller must hold a lock on the folder.
    """
    # `hf_hub_download` throws an unfinished file away, so this uses the steps beneath it.
    url = hf_hub_url(repository, name)
    metadata = get_hf_file_metadata(url)
    if not (metadata.etag and metadata.size):
        raise DownloadError(f"the hub gave no checksum or size for {name}")
    # Named for its content, so that half of one version is never finished with another.
    path = folder / f"{hashlib.sha256(metadata.etag.encode()).hexdigest()[:16]}-{name}"
    with path.open("ab") as file:
        if file.tell() < metadata.size:
            http_get(
                url,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=metadata.size,
                tqdm_class=partial(_Meter, progress, metadata.size),  # type: ignore[arg-type]
            )
    if not _is_intact(path, metadata.etag, metadata.size):
        path.unlink()
        raise DownloadError(f"{name} arrived damaged")
    return path


def download_all(
    repository: str, names: Sequence[str], folder: Path, progress: Progress | None = None
) -> list[Path]:
    """Download several files, with one measure of progress for them all."""
    sizes = [get_hf_file_metadata(hf_hub_url(repository, name)).size or 0 for name in names]

    def report(earlier_bytes: int, done_bytes: int, _: int) -> None:
        if progress:
            progress(earlier_bytes + done_bytes, sum(sizes))

    return [
        download(repository, name, folder, partial(report, sum(sizes[:at])))
        for at, name in enumerate(names)
    ]


def _is_intact(path: Path, etag: str, size: int) -> bool:
    # The hub tags a large file with its SHA-256, and a small one with a shorter Git hash.
    if len(etag) != 64:
        return path.stat().st_size == size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == etag


class _Meter(tqdm):
    """Takes the place of the library's progress bar, and draws nothing."""

    def __init__(self, progress: Progress | None, size: int, *, initial: int, **_: Any) -> None:
        super().__init__(disable=True)  # type: ignore[no-untyped-call]
        self._progress, self._size, self._done = progress, size, initial
        self.update(0)

    def update(self, n: float | None = 1) -> None:
        self._done += int(n or 0)
        if self._progress:
            self._progress(self._done, self._size)
