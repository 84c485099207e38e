from django.urls import path

from chat.search import views

app_name = "search"
urlpatterns = [path("search/", views.show_results, name="results")]
