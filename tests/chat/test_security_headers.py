import pytest
from django.template.loader import render_to_string
from django.test import Client

pytestmark = pytest.mark.django_db


def policy(response):
    directives = map(str.split, response["Content-Security-Policy"].split(";"))
    return {name: sources for name, *sources in directives}


@pytest.mark.parametrize("path", ["/accounts/settings/", "/admin/", "/no-such-page/"])
def test_every_page_is_confined_to_this_site_and_never_stored(admin_client, path):
    response = admin_client.get(path)
    assert policy(response)["default-src"] == ["'self'"]
    assert policy(response)["img-src"] == ["'self'", "data:"]
    assert policy(response)["form-action"] == ["'self'"]
    assert policy(response)["frame-ancestors"] == ["'none'"]
    assert "unsafe" not in response["Content-Security-Policy"]
    assert "no-store" in response["Cache-Control"]


@pytest.mark.parametrize(
    ("host", "secure", "sockets"),
    [
        ("localhost:8000", False, ["ws://localhost:8000"]),
        ("localhost", True, ["wss://localhost"]),
        ("[::1]:8000", False, []),
    ],
)
def test_sockets_may_go_only_to_this_host(client, host, secure, sockets):
    response = client.get("/accounts/login/", headers={"host": host}, secure=secure)
    assert policy(response)["connect-src"] == ["'self'", *sockets]


def test_unknown_host_is_told_which_setting_to_change(client):
    response = client.get("/accounts/login/", headers={"host": "other.test"})
    assert response.status_code == 400
    assert "LONGTHREAD_URL" in response.text


def test_stale_form_says_what_to_do():
    response = Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert response.status_code == 403
    assert "reload the page" in response.text


def test_server_error_page_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")
