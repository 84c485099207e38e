import pytest

from chat.accounts import throttle

pytestmark = pytest.mark.django_db
LOGIN = "/accounts/login/"


def attempt(client, password, *, username="owner", path=LOGIN, address="127.0.0.1"):
    return client.post(path, {"username": username, "password": password}, REMOTE_ADDR=address)


def use_up_guesses(client, **options):
    for _ in range(throttle.GUESSES_PER_ACCOUNT_AND_ADDRESS):
        assert "Too many" not in attempt(client, "wrong", **options).text


@pytest.mark.parametrize(("target", "landing"), [("/a/", "/a/"), ("https://example.com/", "/")])
def test_signing_in_returns_only_to_this_site(client, owner, target, landing):
    assert attempt(client, "owner-password", path=f"{LOGIN}?next={target}").url == landing


@pytest.mark.parametrize("username", ["owner", "nobody"])
def test_refusal_does_not_reveal_whether_the_account_exists(client, owner, username):
    assert "don’t match" in attempt(client, "wrong", username=username).text


def test_nul_in_a_username_is_a_form_error(client):
    assert "Null characters" in attempt(client, "wrong", username="a\x00").text


def test_guessing_is_stopped_without_locking_the_owner_out_elsewhere(client, owner):
    use_up_guesses(client)
    for _ in range(throttle.GUESSES_PER_ACCOUNT):
        assert "Too many" in attempt(client, "owner-password").text
    assert attempt(client, "owner-password", address="127.0.0.2").status_code == 302


def test_one_address_cannot_try_every_account(client, owner):
    for number in range(throttle.GUESSES_PER_ADDRESS):
        attempt(client, "wrong", username=f"user{number}")
    assert "Too many" in attempt(client, "owner-password").text


def test_many_addresses_cannot_share_out_the_guessing(client, owner):
    for number in range(throttle.GUESSES_PER_ACCOUNT):
        attempt(client, "wrong", address=f"127.0.1.{number}")
    assert "Too many" in attempt(client, "owner-password").text


def test_an_ipv6_network_counts_as_one_address(client, owner):
    use_up_guesses(client, address="2001:db8::1")
    assert "Too many" in attempt(client, "owner-password", address="2001:db8::2").text


def test_right_passwords_are_not_counted(client, owner):
    for _ in range(throttle.GUESSES_PER_ACCOUNT_AND_ADDRESS + 1):
        assert attempt(client, "owner-password").status_code == 302
        client.logout()


@pytest.mark.parametrize(("first", "then"), [(LOGIN, "/admin/login/"), ("/admin/login/", LOGIN)])
def test_the_admin_shares_the_limit(client, admin_user, first, then):
    use_up_guesses(client, username="admin", path=first)
    assert "Too many" in attempt(client, "password", username="admin", path=then).text


def test_the_admin_still_refuses_ordinary_users(client, owner):
    assert "staff account" in attempt(client, "owner-password", path="/admin/login/").text


def test_signing_out_takes_a_post(client, owner):
    client.force_login(owner)
    assert client.get("/accounts/logout/").status_code == 405
    assert client.post("/accounts/logout/").url == LOGIN
    assert client.get("/accounts/settings/").url.startswith(LOGIN)


def change_password(client, old):
    new = "plum kettle harbor"
    fields = {"old_password": old, "new_password1": new, "new_password2": new}
    return client.post("/accounts/settings/password/", fields, follow=True)


def test_a_new_password_signs_out_other_devices(client, owner):
    other_device = type(client)()
    other_device.force_login(owner)
    client.force_login(owner)
    assert "Password changed" in change_password(client, "owner-password").text
    assert client.get("/accounts/settings/").status_code == 200
    assert other_device.get("/accounts/settings/").status_code == 302


def test_the_current_password_cannot_be_guessed_from_a_session(client, owner):
    client.force_login(owner)
    for _ in range(throttle.GUESSES_PER_ACCOUNT_AND_ADDRESS):
        change_password(client, "wrong")
    assert "Too many" in change_password(client, "owner-password").text
