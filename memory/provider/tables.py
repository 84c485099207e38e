"""The models, looked up on first use: programs may import this package before Django is set up."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory.models import Connection as Connection
    from memory.models import Defaults as Defaults
    from memory.models import History as History
    from memory.models import Learned as Learned
    from memory.models import ModelSettings as ModelSettings
    from memory.models import Spending as Spending
else:

    def __getattr__(name: str) -> object:
        if not name[0].isupper():
            raise AttributeError(name)
        return getattr(import_module("memory.models"), name)
