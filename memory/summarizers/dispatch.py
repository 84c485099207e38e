"""Choosing the summarizer, and holding whichever it is to the same terms."""

from collections.abc import Callable
from dataclasses import replace

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from memory.provider.choices import summarizer_name
from memory.provider.reasoning import without_reasoning
from memory.summarizers.checks import BadSummary, check_summary
from memory.summarizers.file_names import for_a_summarizer, with_file_names
from memory.summarizers.note_rules import draft_notes
from memory.text import clean_text
from memory.text.quotes import one_line
from memory.values import NoteDraft, Sources, Summarizer, Summary, TurnRecord

_BUILT_IN = {
    "model": "memory.summarizers.model.summarize_with_model",
    "extractive": "memory.summarizers.extractive.extract_summary",
}


def load_summarizer() -> Summarizer:
    """Return the callable that LONGTHREAD_SUMMARIZER names, or raise ImproperlyConfigured."""
    return _load(settings.LONGTHREAD_SUMMARIZER)


def _load(name: str) -> Summarizer:
    problem = f'LONGTHREAD_SUMMARIZER must be "model", "extractive" or a callable\'s path: {name!r}'
    try:
        summarizer: Summarizer = import_string(_BUILT_IN.get(name, name))
    except Exception as error:  # Importing runs the module, which can raise anything.
        raise ImproperlyConfigured(
            f"{problem} can't be imported ({one_line(str(error))})."
        ) from error
    if not callable(summarizer):
        raise ImproperlyConfigured(f"{problem} is not callable.")
    return summarizer


def _is_draft(note: object) -> bool:
    return (
        isinstance(note, NoteDraft)
        and isinstance(note.turn_number, int)
        and all(isinstance(words, str) for words in (note.kind, note.topic, note.text, note.quote))
    )


def summarize(sources: Sources, *, summarizer: str = "", refused: str = "") -> Summary:
    """Return a checked summary of `sources`, or raise BadSummary. Safe in several threads.

    A summary of turns carries draft notes: the summarizer's own, then those that rules find.
    `summarizer` overrides the one that is chosen. A model is told why it was last `refused`.
    """
    name = summarizer or summarizer_name()
    write: Callable[..., object] = _load(name)
    shown = for_a_summarizer(sources)
    answer = write(shown, refused) if name == "model" else write(shown)
    summary = answer if isinstance(answer, Summary) else None
    text = summary.text if summary else answer
    if not isinstance(text, str):
        raise BadSummary(f"The summarizer returned {type(text).__name__} instead of text.")
    text = without_reasoning(clean_text(text)).strip()
    check_summary(text, shown)

    summary = summary or Summary(text)
    if not all(map(_is_draft, summary.notes)):
        raise BadSummary("The summarizer returned a note that is not a NoteDraft of text.")
    turns = [source for source in sources if isinstance(source, TurnRecord)]
    return replace(
        summary,
        text=with_file_names(text, sources),
        notes=(*summary.notes, *draft_notes(turns)) if turns else (),
        written_by=clean_text(summary.written_by or name),
    )
