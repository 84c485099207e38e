from memory.models.log import History, Scope, Turn
from memory.models.segments import Segment
from memory.models.work import Failure, ScrubRequest, Worker

__all__ = ["Failure", "History", "Scope", "ScrubRequest", "Segment", "Turn", "Worker"]
