"""What the hosting tests ask of a running site."""

import copy

import httpx2


def health(site, path="/health/"):
    """Return the HTTP status and the report, as a monitor that knows only the address gets them."""
    response = httpx2.get(site.url + path, headers={"Host": "10.0.0.7:8000"}, timeout=60)
    return response.status_code, response.json()


def api(site, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=f"{site.url}/v1/", headers=headers, timeout=120)


def observe(client, subject, text):
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]
    return client.post("observations", json={"data_subject_id": subject, "messages": messages})


def visiting(person, server):
    """Return the same session, whose requests go to another web process."""
    visitor = copy.copy(person)
    visitor.site = server
    return visitor
