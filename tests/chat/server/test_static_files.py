import httpx2

from tests.support.processes import CHECKOUT


def test_text_is_compressed_for_those_who_ask_and_arrives_whole(site):
    original = (CHECKOUT / "static/js/composer.js").read_bytes()
    with httpx2.Client(base_url=f"{site.url}/static/js/", timeout=60) as client:
        packed = client.get("composer.js")
        plain = client.get("composer.js", headers={"Accept-Encoding": "identity"})
        part = client.get("composer.js", headers={"Range": "bytes=0-9"})
        since = {"If-Modified-Since": packed.headers["Last-Modified"]}
        assert client.get("composer.js", headers=since).status_code == 304
        tag = {"If-None-Match": packed.headers["ETag"]}
        assert client.get("composer.js", headers=tag).status_code == 304
    assert packed.content == plain.content == original
    assert packed.num_bytes_downloaded < len(original) / 2 < plain.num_bytes_downloaded
    assert packed.headers["Content-Type"] == plain.headers["Content-Type"]
    assert packed.headers["Vary"] == plain.headers["Vary"] == "Accept-Encoding"
    assert part.content == original[:10]
