"""manage.py, but with faults in the program whose messages quote a conversation and the key."""

import os
import sys

import django


def quoting(function):
    """Make `function` fail whenever its arguments mention sabotage."""

    def sabotaged(*arguments, **options):
        said = repr([getattr(one, "messages", one) for one in arguments])
        if "sabotage" in said:
            try:
                raise KeyError(said)
            except KeyError as cause:
                raise ZeroDivisionError(said, os.environ["OPENAI_API_KEY"]) from cause
        return function(*arguments, **options)

    return sabotaged


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "chat.settings"
    django.setup()
    from django.core.management import execute_from_command_line

    from chat.sidebar import actions
    from chat.sockets.consumer import ConversationConsumer
    from memory.api import routes
    from memory.recall import indexer

    actions.rename = quoting(actions.rename)
    routes.answer_question = quoting(routes.answer_question)
    indexer._cut = quoting(indexer._cut)
    ConversationConsumer.websocket_receive = quoting(ConversationConsumer.websocket_receive)
    execute_from_command_line(sys.argv)
