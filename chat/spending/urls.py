from django.urls import path

from chat.spending import views

app_name = "spending"
urlpatterns = [
    path("c/<uuid:conversation_id>/cost/", views.show_chat_cost, name="chat"),
    path("accounts/usage/", views.show_usage, name="all"),
]
