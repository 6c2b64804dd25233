"""The geometry stage as a gRPC server."""

from collections.abc import Iterator

import grpc

from headsmith.core.pack import Pack
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.core.serving.stage_calls import answer
from headsmith.core.stages import GeometryStage
from headsmith.v1 import stage_services_pb2_grpc as services
from headsmith.v1.stage_services_pb2 import BuildGeometryRequest, BuildGeometryResponse

MAX_REQUEST_BYTES = 4 * 2**20


class GeometryServer(Server, services.GeometryServiceServicer):
    def __init__(self, stage: GeometryStage, pack: Pack, settings: ServerSettings) -> None:
        super().__init__("geometry", "headsmith.v1.GeometryService", pack, settings)
        self._stage = stage
        services.add_GeometryServiceServicer_to_server(self, self.grpc_server)

    def BuildGeometry(
        self, request_iterator: Iterator[BuildGeometryRequest], context: grpc.ServicerContext
    ) -> Iterator[BuildGeometryResponse]:
        return answer(self, self._stage.build, request_iterator, MAX_REQUEST_BYTES, BuildGeometryResponse)
