from django.urls import path

from chat.inspector import views

app_name = "inspector"
urlpatterns = [
    path("c/<uuid:conversation_id>/prompt/<int:number>/", views.show_prompt, name="prompt")
]
