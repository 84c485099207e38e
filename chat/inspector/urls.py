from django.urls import URLPattern

app_name = "inspector"
urlpatterns: list[URLPattern] = []
