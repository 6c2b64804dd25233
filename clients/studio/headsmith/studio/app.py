"""The studio's web server."""

import ipaddress
import signal
import socket
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from nicegui import core, ui

from headsmith.core.errors import InputError
from headsmith.core.recipe import MAX_RECIPE_BYTES
from headsmith.orchestrator.source import HeadSource
from headsmith.studio.draft import Draft
from headsmith.studio.page import studio_page
from headsmith.studio.shelf import ROUTE, Shelf

# A busy machine or a sleeping laptop should not cost a tab its undo history.
RECONNECT_SECONDS = 120.0
SHUTDOWN_SECONDS = 2


def run_studio(source: HeadSource, first: Draft | None, *, host: str, port: int, open_browser: bool) -> None:
    """Serve the studio until interrupted. NiceGUI keeps its pages in globals, so a process can do this once."""
    manifest, shelf = source.manifest, Shelf()
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}): choose another --port or --host"
        ) from None
    address, port = listener.getsockname()

    app = FastAPI(openapi_url=None)
    app.add_api_route(ROUTE, shelf.get)
    if ipaddress.ip_address(address).is_loopback:
        # Keeps a web site from reaching the studio by pointing its own name at this machine.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host, address])

    @ui.page("/")
    async def index() -> None:
        await studio_page(source, manifest, shelf, first)

    # A stored draft comes back in one message, and may hold a tattoo.
    core.sio.eio.max_http_buffer_size = MAX_RECIPE_BYTES
    ui.run_with(
        app,
        title="Headsmith studio",
        favicon="🗿",
        dark=True,
        tailwind=False,
        reconnect_timeout=RECONNECT_SECONDS,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    url = f"http://{host}:{port}"
    print(f"Headsmith studio is at {url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)
    settings = uvicorn.Config(app, log_level="warning", ws="wsproto", timeout_graceful_shutdown=SHUTDOWN_SECONDS)
    # Uvicorn raises the signal again once it has shut down, and either one is an ordinary end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])
