import httpx2
import pytest

from tests.support.processes import Installation, free_port

MEGABYTE = b" " * 2**20


@pytest.fixture
def observe(tmp_path):
    provider = f"http://127.0.0.1:{free_port()}/v1"
    with Installation(tmp_path, OPENAI_BASE_URL=provider) as installation:
        headers = {"Authorization": f"Bearer {installation.run('token', 'owner').stdout.strip()}"}
        url = f"{installation.serve('--no-worker').url}/v1/observations"
        yield lambda body: httpx2.post(url, content=body, headers=headers, timeout=60)


def test_a_body_past_the_cap_is_refused_whole_and_a_chunked_one_below_it_is_read(observe):
    turn = b'{"messages": [{"role": "user", "content": "Hello"}]}'
    for oversized in (turn + MEGABYTE * 20, iter([turn, *[MEGABYTE] * 20])):
        refusal = observe(oversized)
        assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, "invalid_body")
    assert observe(iter([turn[:9], turn[9:]])).json()["log_offset"] == 0
