from django.urls import include, path

from chat.conversations import actions, pages

app_name = "chat"

_conversation = [
    path("", pages.show_chat, name="conversation"),
    path("turns/", pages.list_turns, name="turns"),
    path("send/", actions.send_message, name="send"),
    path("stop/<slug:key>/", actions.stop_reply, name="stop"),
    path("retry/<slug:key>/", actions.retry_reply, name="retry"),
]

urlpatterns = [
    path("", pages.new_chat, name="new"),
    path("c/start/", actions.start_chat, name="start"),
    path("c/<uuid:conversation_id>/", include(_conversation)),
    path("model-status/", pages.show_model_status, name="model_status"),
]
