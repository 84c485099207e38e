from typing import Any

from django import forms

from chat.replies.prompt import instructions_limit_tokens
from memory.text import clean_text
from memory.text.tokens import count_tokens


class _InstructionsField(forms.Field):
    widget = forms.Textarea(
        {"rows": 8, "dir": "auto", "placeholder": "I’m a nurse in Lisbon. Keep answers short."}
    )

    def to_python(self, value: Any) -> str:
        return clean_text(value or "").replace("\r\n", "\n").strip()

    def validate(self, value: str) -> None:
        tokens, limit = count_tokens(value), instructions_limit_tokens()
        if tokens > limit:
            raise forms.ValidationError(
                f"These instructions are {tokens:,} tokens and the limit is {limit:,}. "
                "Shorten them, and save again."
            )


class PreferencesForm(forms.Form):
    instructions = _InstructionsField(required=False, help_text="Sent with every message.")
    recall_across_chats = forms.BooleanField(
        required=False,
        label="Recall from my other chats",
        help_text="A reply may draw on passages of your other chats that bear on your message. "
        "When this is off, each chat remembers only itself.",
    )
