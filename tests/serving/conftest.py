import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from headsmith.core.pack import update_pack
from headsmith.core.serving.server import ServerSettings


@pytest.fixture(scope="package", autouse=True)
def no_credentials():
    """A developer's own token and certificates must not reach these servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("HEADSMITH_")]:
            patch.delenv(name)
        yield


@pytest.fixture
def bare_pack(tmp_path):
    return update_pack(tmp_path / "bare", {"note.txt": b"no networks"})


@pytest.fixture
def serve():
    """Start a server in this process, for the length of one test."""
    with ExitStack() as stack:

        def start(kind, work, pack, checks=(), **settings):
            server = kind(work, pack, ServerSettings(**{"drain_seconds": 0, **settings})).start(checks)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def in_background():
    pool = ThreadPoolExecutor(16)
    yield pool.submit
    pool.shutdown(wait=False)
