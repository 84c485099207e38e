from django.urls import path

from chat.demo import views

app_name = "demo"
urlpatterns = [
    path("demo/", views.start, name="start"),
    path("c/<uuid:conversation_id>/demo/", views.show_stage, name="stage"),
    path("c/<uuid:conversation_id>/demo/step/", views.step, name="step"),
]
