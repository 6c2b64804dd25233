"""The colour stage as a gRPC server."""

from collections.abc import Iterator

import grpc

from headsmith.core.pack import Pack
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.core.serving.stage_calls import answer
from headsmith.core.stages import ColorStage
from headsmith.v1 import stage_services_pb2_grpc as services
from headsmith.v1.stage_services_pb2 import RecolorRequest, RecolorResponse

MAX_REQUEST_BYTES = 180 * 2**20
"""An albedo, its regions and a colour map, each of 4096 texels a side."""


class ColorServer(Server, services.ColorServiceServicer):
    def __init__(self, stage: ColorStage, pack: Pack, settings: ServerSettings) -> None:
        super().__init__("color", "headsmith.v1.ColorService", pack, settings)
        self._stage = stage
        services.add_ColorServiceServicer_to_server(self, self.grpc_server)

    def Recolor(
        self, request_iterator: Iterator[RecolorRequest], context: grpc.ServicerContext
    ) -> Iterator[RecolorResponse]:
        return answer(self, self._stage.recolor, request_iterator, MAX_REQUEST_BYTES, RecolorResponse)
