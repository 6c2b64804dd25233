"""Files on their way to the browser."""

import mimetypes
import secrets

from fastapi import Response

ROUTE = "/files/{token}/{name}"
CAPACITY_BYTES = 256 * 2**20


class Shelf:
    """Holds the newest files in memory, each at an address that cannot be guessed."""

    def __init__(self, capacity_bytes: int = CAPACITY_BYTES) -> None:
        self._capacity_bytes = capacity_bytes
        self._files: dict[str, bytes] = {}

    def put(self, name: str, content: bytes) -> str:
        """The file's address. Older files make way for it."""
        while self._files and sum(map(len, self._files.values())) + len(content) > self._capacity_bytes:
            del self._files[next(iter(self._files))]
        token = secrets.token_urlsafe()
        self._files[token] = content
        return ROUTE.format(token=token, name=name)

    async def get(self, token: str, name: str) -> Response:
        if token not in self._files:
            return Response(status_code=404)
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return Response(self._files[token], media_type=kind, headers={"Cache-Control": "no-store"})
