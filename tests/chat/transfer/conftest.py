import json
from pathlib import Path

import pytest

from chat.transfer.imports import Importer


@pytest.fixture
def bring(owner, tmp_path):
    """Import a file, given as its path, its bytes or its JSON value. Returns the tally."""

    def run(content, user=owner, **options):
        path = content
        if not isinstance(content, Path):
            path = tmp_path / "export"
            path.write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        importer = Importer(user, path, **options)
        importer.run()
        return importer.tally

    return run
