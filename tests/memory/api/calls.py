"""Calling the API in this process."""

from django.test import Client

from memory.recall.indexer import index_next
from tests.support.memory_fixtures import work


def said(question, reply="Noted."):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]


def refusal(response):
    """Return the status and code of a response that has the shape of a refusal."""
    assert response.headers["Content-Type"].startswith("application/json")
    assert response.json().keys() == {"error"}
    assert response.json()["error"].keys() == {"code", "message"}
    return response.status_code, response.json()["error"]["code"]


class Api:
    def __init__(self, token):
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def post(self, route, body):
        return self.client.post(f"/v1/{route}", body, content_type="application/json")

    def ask(self, route, **body):
        response = self.post(route, body)
        assert response.status_code == (201 if route == "observations" else 200), response.content
        return response.json()

    def observe(self, text, subject="sam", **fields):
        return self.ask("observations", messages=said(text), data_subject_id=subject, **fields)

    def fill(self, count, subject="sam"):
        return [self.observe(f"Fact {number}.", subject) for number in range(count)]

    def context(self, subject="sam", **fields):
        return self.ask("contexts", data_subject_id=subject, **fields)

    def freshness(self):
        response = self.client.get("/v1/freshness")
        assert response.status_code == 200, response.content
        return response.json()


def catch_up():
    """Index and summarize all that is due."""
    while index_next():
        pass
    work()
