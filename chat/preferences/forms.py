from django import forms

from chat.instructions import InstructionsField


class PreferencesForm(forms.Form):
    instructions = InstructionsField(
        "I’m a nurse in Lisbon. Keep answers short.", help_text="Sent with every message."
    )
    recall_across_chats = forms.BooleanField(
        required=False,
        label="Recall from my other chats",
        help_text="A reply may draw on passages of your other chats that bear on your message, "
        "and on the facts under About you. When this is off, no facts are noted, and "
        "each chat remembers only itself.",
    )
