from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("chat.conversations.urls")),
    path("accounts/", include("chat.accounts.urls")),
    path("admin/", admin.site.urls),
    path("v1/", include("memory.api.urls")),
]
