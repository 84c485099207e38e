from memory.models.log import History, Scope, Turn
from memory.models.segments import Segment
from memory.models.usage import DailyUsage
from memory.models.work import Failure, ScrubRequest, Worker

__all__ = ["DailyUsage", "Failure", "History", "Scope", "ScrubRequest", "Segment", "Turn", "Worker"]
