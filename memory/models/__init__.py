from memory.models.log import History, Project, Scope, Turn
from memory.models.providers import Connection, Defaults, Learned, ModelSettings, Spending
from memory.models.segments import Segment
from memory.models.usage import DailyUsage
from memory.models.work import Failure, ScrubRequest, Worker

__all__ = [
    "Connection",
    "DailyUsage",
    "Defaults",
    "Failure",
    "History",
    "Learned",
    "ModelSettings",
    "Project",
    "Scope",
    "ScrubRequest",
    "Segment",
    "Spending",
    "Turn",
    "Worker",
]
