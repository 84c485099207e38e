"""The routes. Their docstrings are their descriptions in the OpenAPI document."""

from typing import Any

from django.http import HttpRequest
from ninja import NinjaAPI, Status
from ninja.errors import HttpError, ValidationError
from ninja.renderers import JSONRenderer
from pydantic_core import to_json

from memory.api import answers, bodies
from memory.api.admission import ApiRequest, BearerToken, StrictJson
from memory.api.contexts import describe_context, read_freshness
from memory.api.erasures import erase
from memory.api.observations import observe
from memory.api.recalls import answer_question
from memory.api.refusals import answer_error


class _Renderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        # Django's encoder would cut times to milliseconds, and escape all but ASCII.
        return to_json(data)


api = NinjaAPI(
    title="Longthread memory API",
    version="1",
    description="Long conversations, kept small. Compatible with Taisce's v1 API.",
    auth=BearerToken(),
    parser=StrictJson(),
    renderer=_Renderer(),
    openapi_url=None,
)
for _kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_kind, answer_error)

_REFUSED = dict.fromkeys([400, 401, 429, 500, 503], answers.Refused)


@api.post(
    "observations",
    operation_id="observe",
    response={201: answers.Observation, 409: answers.Refused, **_REFUSED},
)
def observations(
    request: ApiRequest, body: bodies.ObservationRequest
) -> Status[answers.Observation]:
    """Store a turn. With an `idempotency_key`, a repeat gets the first receipt."""
    return Status(201, observe(request.auth, body))


@api.get("freshness", operation_id="freshness", response={200: answers.Freshness, **_REFUSED})
def freshness(request: ApiRequest) -> answers.Freshness:
    """Say how far the log reaches, and how far the worker has come."""
    return read_freshness(request.auth)


@api.post("contexts", operation_id="context", response={200: answers.Context, **_REFUSED})
def contexts(request: ApiRequest, body: bodies.ContextRequest) -> answers.Context:
    """Read a subject's history within a size. With a `question`, add notes and recall."""
    return describe_context(request.auth, body)


@api.post("recalls", operation_id="recall", response={200: answers.Recall, **_REFUSED})
def recalls(request: ApiRequest, body: bodies.RecallRequest) -> answers.Recall:
    """Find a subject's passages that bear on a question, word for word and best first."""
    return answer_question(request.auth, body)


@api.post("erasures", operation_id="erase", response={200: answers.Erasure, **_REFUSED})
def erasures(request: ApiRequest, body: bodies.ErasureRequest) -> answers.Erasure:
    """Erase a subject, or some turns, with all that was derived from them."""
    return erase(request.auth, body)
