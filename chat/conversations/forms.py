import unicodedata
import uuid
from typing import Any

from django import forms

from chat.replies.prompt import check_message_size
from memory.context import MessageTooLarge
from memory.text import clean_text


class _MessageField(forms.Field):
    def to_python(self, value: Any) -> str:
        # Browsers send every line break in a form as CRLF, whatever was typed.
        text = clean_text(value or "").replace("\r\n", "\n")
        visible = any(not c.isspace() and unicodedata.category(c) not in ("Cc", "Cf") for c in text)
        return text if visible else ""

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            check_message_size(value)
        except MessageTooLarge as error:
            raise forms.ValidationError(str(error)) from error


class MessageForm(forms.Form):
    message = _MessageField(error_messages={"required": "Write a message first."})
    key = forms.SlugField(
        max_length=64,
        required=False,
        error_messages={"invalid": "This form is damaged. Reload the page and send it again."},
    )

    def clean_key(self) -> str:
        return self.cleaned_data["key"] or new_key()


def new_key() -> str:
    return uuid.uuid4().hex
