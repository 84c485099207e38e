"""The API's addresses. Whatever is asked of them, the answer is JSON."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import URLPattern, path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from memory.api.refusals import Refusal
from memory.api.routes import api

_View = Callable[[HttpRequest], HttpResponseBase]


def _json_only(view: _View) -> _View:
    @csrf_exempt
    @never_cache
    def answer(request: HttpRequest) -> HttpResponseBase:
        response = view(request)
        if response.status_code != 405:
            return response
        allowed = response["Allow"]
        message = f"This route takes {allowed}."
        return Refusal(
            "method_not_allowed", message, status=405, headers={"Allow": allowed}
        ).response()

    return answer


@require_safe
def _document(request: HttpRequest) -> JsonResponse:
    prefix = request.path.removesuffix("openapi.json")
    return JsonResponse(api.get_openapi_schema(path_prefix=prefix))


def _not_found(request: HttpRequest) -> JsonResponse:
    routes = ", ".join(str(route.pattern) for route in _routes)
    message = f"There is no such route. These exist, without a closing slash: {routes}."
    return Refusal("not_found", message, status=404).response()


_routes = [
    path(str(route.pattern), _json_only(route.callback), name=route.name)
    for route in api.urls[0]
    if isinstance(route, URLPattern) and route.name != "api-root"
]

app_name = "api"
urlpatterns = [
    *_routes,
    path("openapi.json", _json_only(_document), name="openapi"),
    re_path("", _json_only(_not_found)),
]
