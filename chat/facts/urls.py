from django.urls import path

from chat.facts import views

app_name = "facts"

urlpatterns = [
    path("accounts/about-you/", views.list_facts, name="index"),
    path("accounts/about-you/<int:fact_id>/", views.change_fact, name="change"),
    path("accounts/about-you/<int:fact_id>/remove/", views.remove_fact, name="remove"),
]
