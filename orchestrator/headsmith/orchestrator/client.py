"""Heads from a server, with the same calls as the in-process pipeline."""

import logging
from collections.abc import Generator, Iterator
from functools import cached_property

import numpy as np
from jaxtyping import UInt8

from headsmith.core.errors import InputError
from headsmith.core.file_names import ALBEDO_FILE
from headsmith.core.manifest import Manifest
from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.serving.call import Call
from headsmith.core.serving.replicas import CLIENT_PATIENCE, Patience, Replicas
from headsmith.core.serving.security import Security
from headsmith.core.serving.status import ServerError
from headsmith.core.stages import Recoloring
from headsmith.orchestrator import messages
from headsmith.orchestrator.source import Head, Preview, StageName
from headsmith.orchestrator.transfer import Download
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1.head_service_pb2_grpc import HeadServiceStub

DESCRIBE_SECONDS = 15.0


class RemoteSource:
    """A `HeadSource` that spreads calls over a server's replicas, checks every hash, and resumes a broken transfer.

    `address` is `HOST:PORT`, or several with commas between them. TLS and the token come from the environment.
    What it waits for is logged as a warning, which Python prints to stderr unless logging is set up otherwise.
    """

    def __init__(self, address: str, security: Security | None = None, patience: Patience = CLIENT_PATIENCE) -> None:
        announce = logging.getLogger(__name__).warning
        self._replicas = Replicas(
            "Headsmith", address, lambda target: HeadServiceStub(target.channel()), security, patience, announce
        )

    @cached_property
    def manifest(self) -> Manifest:
        def attempt(stub: HeadServiceStub, call: Call) -> api.DescribePackResponse:
            return stub.DescribePack(api.DescribePackRequest(), **self._replicas.arguments(call, DESCRIBE_SECONDS))

        description = self._replicas.run(attempt)
        try:
            return Manifest.from_json(description.manifest_json)
        except InputError as error:
            raise ServerError(f"the server's pack is from a newer release: {error}") from None

    def stream(self, recipe: Recipe, options: Options) -> Generator[Preview | Head]:
        return self._results(recipe, options, skip_previews=False)

    def generate(self, recipe: Recipe, options: Options) -> Head:
        (head,) = (each for each in self._results(recipe, options, skip_previews=True) if isinstance(each, Head))
        return head

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]:
        request = messages.recoloring_message(job)

        def attempt(stub: HeadServiceStub, call: Call) -> dict[str, bytes]:
            download = Download()
            for response in stub.RecolorAlbedo(request, **self._replicas.arguments(call)):
                if response.HasField("manifest"):
                    download.begin(response.manifest.files)
                elif response.HasField("chunk"):
                    download.add(response.chunk)
            return download.files()

        content = self._replicas.run(attempt).get(ALBEDO_FILE, b"")
        return messages.read_png(content, "the server's albedo", channels=3)

    def _results(self, recipe: Recipe, options: Options, skip_previews: bool) -> Generator[Preview | Head]:
        head, shown = Download(), set[StageName]()

        def attempt(stub: HeadServiceStub, call: Call) -> Iterator[Preview | Head]:
            held = head.held_files()
            request = api.GenerateHeadRequest(
                recipe_json=recipe.model_dump_json(),
                options=messages.options_message(options),
                skip_previews=skip_previews or bool(held),
                held_files=held,
            )
            responses = stub.GenerateHead(request, **self._replicas.arguments(call))
            download, stage = Download(), None
            try:
                for response in responses:
                    if response.HasField("preview"):
                        download, stage = Download(), messages.stage_name(response.preview.stage)
                        download.begin(response.preview.files)
                    elif response.HasField("manifest"):
                        download, stage = head, None
                        download.begin(response.manifest.files)
                    elif response.HasField("chunk"):
                        download.add(response.chunk)
                    if stage and stage not in shown and download.complete:
                        preview = Preview(stage, download.files())
                        shown.add(stage)
                        yield preview
            finally:
                responses.cancel()
            yield Head(recipe, head.files())

        return self._replicas.stream(attempt)
