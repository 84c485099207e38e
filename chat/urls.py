from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.views.defaults import bad_request

from memory.api.refusals import Refusal

urlpatterns = [
    path("", include("chat.conversations.urls")),
    path("", include("chat.demo.urls")),
    path("", include("chat.inspector.urls")),
    path("", include("chat.panel.urls")),
    path("", include("chat.preferences.urls")),
    path("", include("chat.providers.urls")),
    path("", include("chat.search.urls")),
    path("", include("chat.sidebar.urls")),
    path("", include("chat.spending.urls")),
    path("", include("chat.transfer.urls")),
    path("accounts/", include("chat.accounts.urls")),
    path("admin/", admin.site.urls),
    path("v1/", include("memory.api.urls")),
]


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Programs get JSON even for what Django refuses before any route is reached."""
    if request.path.startswith("/v1/"):
        message = "The request's Host is not this site's. Check the address, or LONGTHREAD_URL."
        return Refusal("bad_request", message).response()
    return bad_request(request, exception)
