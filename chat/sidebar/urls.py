from django.urls import URLPattern

app_name = "sidebar"
urlpatterns: list[URLPattern] = []
