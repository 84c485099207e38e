"""The product's settings, over a scratch data folder and none of the developer's own values."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith(("LONGTHREAD_", "OPENAI_"))]:
    del os.environ[_name]

_scratch = tempfile.mkdtemp(prefix="longthread-test-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ.update(LONGTHREAD_DATA_DIR=_scratch, LONGTHREAD_ENV_FILE=os.devnull)

from chat.settings import *  # noqa: E402, F403
from chat.settings import DATABASES  # noqa: E402

# A file, because threads can't share an in-memory database without locking errors.
DATABASES["default"]["TEST"] = {"NAME": f"{_scratch}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
