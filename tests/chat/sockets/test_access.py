import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from chat.sockets import consumer, watch
from chat.sockets.access import is_own_origin
from chat.sockets.routing import sockets


def deactivate(user):
    user.is_active = False
    user.save()


def change_password(user):
    user.set_password("another-password")
    user.save()


def deactivate_in_bulk(user):
    User.objects.update(is_active=False)


def end_sessions(user):
    Session.objects.all().delete()


@pytest.mark.parametrize(
    ("change", "check_seconds"),
    [
        (deactivate, 600),
        (change_password, 600),
        (User.delete, 600),
        (deactivate_in_bulk, 0.05),
        (end_sessions, 0.05),
    ],
)
def test_socket_closes_when_its_right_ends(
    transactional_db, owner_client, owner, conversation, monkeypatch, change, check_seconds
):
    monkeypatch.setattr(watch, "_CHECK_SECONDS", check_seconds)
    headers = [
        (b"host", b"localhost"),
        (b"origin", b"http://localhost"),
        (b"cookie", f"sessionid={owner_client.session.session_key}".encode()),
    ]

    async def listen():
        # Channels' own communicator keeps database connections from being closed.
        scope = {"type": "websocket", "path": f"/c/{conversation.id}/socket/", "headers": headers}
        socket = ApplicationCommunicator(sockets, scope)
        await socket.send_input({"type": "websocket.connect"})
        assert (await socket.receive_output(30))["type"] == "websocket.accept"
        await sync_to_async(change)(owner)
        while (event := await socket.receive_output(30))["type"] != "websocket.close":
            pass
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
        return event["code"]

    assert async_to_sync(listen)() == consumer.ACCESS_ENDED


@pytest.mark.parametrize(
    ("origin", "host", "secure", "allowed"),
    [
        ("http://localhost:8000", "localhost:8000", False, True),
        ("https://localhost", "localhost", False, True),
        ("http://localhost", "localhost", True, False),
        ("http://localhost:9000", "localhost:8000", False, False),
        ("http://other.invalid", "other.invalid", False, False),
        ("", "localhost", False, False),
        ("//[", "localhost", False, False),
    ],
)
def test_origin_must_be_this_site(settings, origin, host, secure, allowed):
    settings.ALLOWED_HOSTS = ["localhost"]
    assert is_own_origin(origin, host, secure=secure) is allowed
