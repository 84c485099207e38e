from django.urls import path

from chat.sidebar import views

app_name = "sidebar"
urlpatterns = [
    path("c/", views.list_chats, name="chats"),
    path("c/<uuid:conversation_id>/delete/", views.delete_chat, name="delete"),
]
