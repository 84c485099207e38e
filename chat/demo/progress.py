"""What a viewer is shown of a demo. All that it says about memory is read from the engine."""

from dataclasses import dataclass

from django.conf import settings

from chat.demo.models import Playback
from chat.demo.player import Hold, find_hold
from chat.demo.script import Question, read_script
from memory.admin.charts import LineChart, line_chart
from memory.grid import FAN_OUT, Cell, cell_of
from memory.models import History, Worker
from memory.tree import read_tiling
from memory.worker.plan import read_plan

#: For how many turns a cue stays up.
_CUE_TURNS = 4
#: After this many turns of their own, the viewer has moved on from the questions.
_QUESTION_TURNS = 12

_NO_WORKER = (
    "No worker is running, so no summaries are being written. "
    "Start one with the compact command, or restart serve without --no-worker."
)
_FAILING = (
    "A summary could not be written, so its turns stay word for word and it will be tried again. "
    "An administrator can see why."
)


@dataclass(frozen=True)
class Caption:
    text: str
    #: Worth slowing down for.
    lingers: bool = False


@dataclass(frozen=True)
class Stage:
    playback: Playback
    length: int
    hold: Hold | None
    caption: Caption
    problem: str
    chart: LineChart
    #: How many of the chart's points were taken with a summary overdue, or cut to the budget.
    points_behind: int
    points_cut: int
    summaries: list[Cell]
    #: A mark for each turn that no summary stands for.
    loose_turns: range
    questions: list[Question]


def read_stage(playback: Playback) -> Stage:
    script, history = read_script(), playback.conversation.history
    points, hold = playback.points, find_hold(playback)
    segments = read_tiling(history).segments
    summaries = [cell_of(segment) for segment in segments]
    asking = playback.finished and history.next_number - playback.played < _QUESTION_TURNS
    settled = points if playback.finished else points[:-1]
    return Stage(
        playback,
        len(script.lines),
        hold,
        _caption(playback, hold, summaries),
        _problem(history),
        line_chart(
            "Tokens in the full history and in the prompt, after each scripted turn",
            "Turn",
            [str(number + 1) for number in range(len(script.lines))],
            {
                "Prompt": [point["prompt_tokens"] for point in points],
                "Full history": [point["full_tokens"] for point in points],
            },
        ),
        points_behind=sum(point["behind"] for point in settled),
        points_cut=sum(point["cut"] for point in settled),
        summaries=summaries,
        loose_turns=range(history.turn_count - sum(segment.covered for segment in segments)),
        questions=script.questions if asking else [],
    )


def _problem(history: History) -> str:
    if history.failures.exists():
        return _FAILING
    long_enough = history.turn_count >= FAN_OUT + settings.LONGTHREAD_KEEP_TURNS
    if Worker.objects.alive().exists() or (long_enough and not read_plan(history).due):
        return ""
    return _NO_WORKER


def _caption(playback: Playback, hold: Hold | None, summaries: list[Cell]) -> Caption:
    history, played = playback.conversation.history, playback.played
    if playback.finished:
        return Caption("The script has ended. Ask about it, and the real model answers.")
    if hold == Hold.REPLY:
        return Caption("The script waits while the real model answers your message.")
    recent = read_script().lines[max(played - _CUE_TURNS, 0) : played]
    if cued := next((line for line in reversed(recent) if line.cue), None):
        return Caption(cued.cue, lingers=True)
    if hold == Hold.SUMMARY and (due := read_plan(history).due):
        return Caption(f"The worker is summarizing turns {due[0].turn_range}.")
    if not summaries:
        window = settings.LONGTHREAD_KEEP_TURNS
        if history.turn_count <= window:
            return Caption("A short chat goes into the prompt whole, with a label on each turn.")
        return Caption(
            f"The newest {window} turns always stay word for word. "
            f"Each {FAN_OUT} behind them will become a summary."
        )
    newest = summaries[-1]
    sizes = history.segments.filter(level=newest.level, index=newest.position)
    before, after = sizes.values_list("source_tokens", "tokens").first() or (0, 0)
    turns, shrinking = f"turns {newest.turn_range}", f"{before:,} tokens down to {after:,}"
    if newest.level > 1:
        return Caption(f"The summaries of {turns} merged into one: {shrinking}.", lingers=True)
    if len(summaries) == 1:
        return Caption(f"The first summary stands for {turns}: {shrinking}.", lingers=True)
    return Caption(f"A new summary stands for {turns}: {shrinking}. The originals are kept.")
