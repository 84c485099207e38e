from django.urls import path

from chat.preferences import views

app_name = "preferences"
urlpatterns = [path("accounts/preferences/", views.edit_preferences, name="edit")]
