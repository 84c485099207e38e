from chat.models.conversation import Conversation
from chat.models.exchange import Exchange
from chat.models.preferences import Preferences
from chat.models.reply import Reply

__all__ = ["Conversation", "Exchange", "Preferences", "Reply"]
