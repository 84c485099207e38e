"""Schemathesis sends what the OpenAPI document allows and forbids, to the site in this process."""

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import positive_data_acceptance

from memory.api.models import Token
from memory.api.routes import api

PATHS = api.get_openapi_schema(path_prefix="/v1/")["paths"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("path", PATHS)
def test_answers_keep_to_the_document(owner, path):
    headers = {
        "Authorization": f"Bearer {Token.objects.issue(owner, 'Test')}",
        "Accept-Encoding": "identity",  # The in-process transport doesn't undo gzip.
    }
    document = schemathesis.openapi.from_wsgi("/v1/openapi.json", WSGIHandler())
    (method,) = PATHS[path]
    operation = document[path][method]
    cases = operation.as_strategy()
    if method == "post":
        cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)
    statuses = set()

    @given(cases)
    @settings(max_examples=50)
    def check(case):
        # A schema can't state every rule, such as the order of groups.
        unchecked = [positive_data_acceptance]
        statuses.add(case.call_and_validate(headers=headers, excluded_checks=unchecked).status_code)

    check()
    assert min(statuses) < 300
    assert method == "get" or 400 in statuses
