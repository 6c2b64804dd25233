"""The public API, in front of a pipeline whose stages may be in this process or in others."""

import hashlib
import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import cachetools
import grpc

from headsmith.core.details import Details
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.file_names import ALBEDO_FILE
from headsmith.core.grooming import Grooming
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.core.serving.status import ChangedError
from headsmith.export.png import encode_png
from headsmith.orchestrator import messages
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.orchestrator.source import Head, HeadSource, Preview
from headsmith.orchestrator.transfer import chunks, held_bytes, list_files
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1 import head_service_pb2_grpc as services

MAX_READ_BYTES = 2**20


@dataclass(frozen=True)
class _ListedHead:
    files: dict[str, bytes]
    entries: list[api.FileEntry]

    @property
    def size_bytes(self) -> int:
        return sum(entry.size_bytes for entry in self.entries)


class HeadServer(Server, services.HeadServiceServicer):
    light_methods = ("DescribePack", "ResolveRecipe")
    max_message_bytes = 64 * 2**20  # An albedo to recolour comes in one message, since clients cannot all stream.

    def __init__(self, source: HeadSource, pack: Pack, settings: ServerSettings) -> None:
        super().__init__("orchestrator", "headsmith.v1.HeadService", pack, settings)
        self._source = source
        self._cache = cachetools.LRUCache[bytes, _ListedHead](settings.cache_bytes, lambda head: head.size_bytes)
        self.metrics.cache_bytes.set_function(lambda: self._cache.currsize)
        # With a condition, reads that arrive together wait for one making of the head.
        self._cached_head = cachetools.cached(self._cache, _head_key, condition=threading.Condition())(self._list_head)
        services.add_HeadServiceServicer_to_server(self, self.grpc_server)

    def DescribePack(self, request: api.DescribePackRequest, context: grpc.ServicerContext) -> api.DescribePackResponse:
        manifest = self.pack.manifest
        return api.DescribePackResponse(
            digest=manifest.digest,
            name=manifest.name,
            ancestries=manifest.ancestries,
            features=manifest.features,
            details=Details.model_fields,
            grooming=Grooming.model_fields,
            credits=manifest.credits,
            manifest_json=manifest.to_json(),
        )

    def ResolveRecipe(
        self, request: api.ResolveRecipeRequest, context: grpc.ServicerContext
    ) -> api.ResolveRecipeResponse:
        manifest = self.pack.manifest
        base = messages.read_recipe(request.base_recipe_json, manifest) if request.base_recipe_json else None
        recipe = resolve(messages.read_controls(request.controls), manifest, base)
        return api.ResolveRecipeResponse(recipe_json=recipe.to_json())

    def PlanCrowd(
        self, request: api.PlanCrowdRequest, context: grpc.ServicerContext
    ) -> Iterator[api.PlanCrowdResponse]:
        crowd = messages.read_crowd(request)
        for name, recipe in self.workers.stream(lambda: plan_crowd(self.pack, crowd)):
            yield api.PlanCrowdResponse(name=name, recipe_json=recipe.to_json())

    def GenerateHead(
        self, request: api.GenerateHeadRequest, context: grpc.ServicerContext
    ) -> Iterator[api.GenerateHeadResponse]:
        recipe, options = self._read_order(request)
        held = held_bytes(request.held_files)

        def work() -> Generator[Preview | Head]:
            if request.skip_previews:
                yield self._source.generate(recipe, options)
            else:
                yield from self._source.stream(recipe, options)

        for result in self.workers.stream(work):
            entries = list_files(result.files)
            if isinstance(result, Preview):
                yield api.GenerateHeadResponse(preview=api.Preview(stage=messages.STAGES[result.stage], files=entries))
            else:
                yield api.GenerateHeadResponse(manifest=api.FileManifest(files=entries))
            for chunk in chunks(result.files, entries, held if isinstance(result, Head) else {}):
                yield api.GenerateHeadResponse(chunk=chunk)

    def GetHeadManifest(
        self, request: api.GetHeadManifestRequest, context: grpc.ServicerContext
    ) -> api.GetHeadManifestResponse:
        head = self._cached_head(*self._read_order(request))
        return api.GetHeadManifestResponse(manifest=api.FileManifest(files=head.entries))

    def ReadHeadFile(self, request: api.ReadHeadFileRequest, context: grpc.ServicerContext) -> api.ReadHeadFileResponse:
        name, start, length = request.file.name, request.offset_bytes, request.length_bytes or MAX_READ_BYTES
        if not 0 < length <= MAX_READ_BYTES:
            raise InputError(f"length_bytes {length}: must be from 0 to {MAX_READ_BYTES}")
        if not request.file.sha256:
            raise InputError("file must be an entry of the head's manifest, with its sha256")
        head = self._cached_head(*self._read_order(request))
        entry = next((each for each in head.entries if each.name == name), None)
        if entry is None:
            raise InputError(f"unknown file {quote(name)}: this head has {', '.join(head.files)}")
        if entry.sha256 != request.file.sha256:
            raise ChangedError(f"this server's {name} has another hash: get the manifest again")
        if not 0 <= start <= entry.size_bytes:
            raise InputError(f"offset_bytes {start}: must be from 0 to {entry.size_bytes}")
        return api.ReadHeadFileResponse(data=head.files[name][start : start + length])

    def RecolorAlbedo(
        self, request: api.RecolorAlbedoRequest, context: grpc.ServicerContext
    ) -> Iterator[api.RecolorAlbedoResponse]:
        content = self.workers.run(lambda: encode_png(self._source.recolor(messages.read_recoloring(request))))
        entries = list_files(files := {ALBEDO_FILE: content})
        yield api.RecolorAlbedoResponse(manifest=api.FileManifest(files=entries))
        yield from (api.RecolorAlbedoResponse(chunk=chunk) for chunk in chunks(files, entries, {}))

    def _read_order(
        self, request: api.GenerateHeadRequest | api.GetHeadManifestRequest | api.ReadHeadFileRequest
    ) -> tuple[Recipe, Options]:
        return messages.read_recipe(request.recipe_json, self.pack.manifest), messages.read_options(request.options)

    def _list_head(self, recipe: Recipe, options: Options) -> _ListedHead:
        files = self.workers.run(lambda: self._source.generate(recipe, options)).files
        head = _ListedHead(files, list_files(files))
        # Otherwise each read of it would make the whole head again.
        if head.size_bytes > self._cache.maxsize:
            raise InputError(
                f"this head's {head.size_bytes / 2**20:.1f} MiB do not fit the server's cache for ranged reads: "
                "stream it with GenerateHead, or raise --cache-mib"
            )
        return head


def _head_key(recipe: Recipe, options: Options) -> bytes:
    return hashlib.sha256((recipe.model_dump_json() + options.model_dump_json()).encode()).digest()
