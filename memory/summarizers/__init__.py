"""Turning turns, or the summaries of turns, into one summary that is fit to store."""

from memory.summarizers.checks import BadSummary
from memory.summarizers.dispatch import load_summarizer, summarize

__all__ = ["BadSummary", "load_summarizer", "summarize"]
