"""Turning turns, or the summaries of turns, into one summary that is fit to store."""

from memory.summarizers.checks import BadSummary
from memory.summarizers.running import load_summarizer, summarize

__all__ = ["BadSummary", "load_summarizer", "summarize"]
