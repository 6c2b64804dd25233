"""The render-map stage as a gRPC server."""

from collections.abc import Iterator

import grpc

from headsmith.core.pack import Pack
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.core.serving.stage_calls import answer
from headsmith.core.stages import RenderMapStage
from headsmith.v1 import stage_services_pb2_grpc as services
from headsmith.v1.stage_services_pb2 import RenderMapsRequest, RenderMapsResponse

MAX_REQUEST_BYTES = 8 * 2**20


class RenderMapServer(Server, services.RenderMapServiceServicer):
    def __init__(self, stage: RenderMapStage, pack: Pack, settings: ServerSettings) -> None:
        super().__init__("rendermap", "headsmith.v1.RenderMapService", pack, settings)
        self._stage = stage
        services.add_RenderMapServiceServicer_to_server(self, self.grpc_server)

    def RenderMaps(
        self, request_iterator: Iterator[RenderMapsRequest], context: grpc.ServicerContext
    ) -> Iterator[RenderMapsResponse]:
        return answer(self, self._stage.render, request_iterator, MAX_REQUEST_BYTES, RenderMapsResponse)
