"""A cap on request bodies. Daphne reads a whole body into memory before Django sees any of it."""

from typing import Any

from daphne.http_protocol import WebRequest

MAX_BODY_BYTES = 16 * 1024 * 1024


class _CappedRequest(WebRequest):  # type: ignore[misc]
    """Throws an oversized body away and passes on its size, for the view to refuse in its way."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)
        self._received_bytes = 0

    def handleContentChunk(self, data: bytes) -> None:
        self._received_bytes += len(data)
        if self._received_bytes <= MAX_BODY_BYTES:
            super().handleContentChunk(data)

    def requestReceived(self, *args: Any) -> None:
        if self._received_bytes > MAX_BODY_BYTES:
            self.content.truncate(0)
        if self._received_bytes:
            # Django goes by this header, which a chunked request lacks.
            self.requestHeaders.setRawHeaders("Content-Length", [str(self._received_bytes)])
        super().requestReceived(*args)


def cap_bodies(http_factory: Any) -> None:
    """Make Daphne's factory use the capped request. It has no setting for that."""
    build_protocol = http_factory.buildProtocol

    def build_capped_protocol(address: Any) -> Any:
        protocol = build_protocol(address)
        protocol.requestFactory = _CappedRequest
        return protocol

    http_factory.buildProtocol = build_capped_protocol
