"""The portrait stage as a gRPC server."""

from collections.abc import Iterator

import grpc

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.pack import Pack
from headsmith.core.recipe import MAX_RECIPE_BYTES, Recipe
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.portrait.picture_file import encode_frames
from headsmith.portrait.sitting import MAX_PICTURE_BYTES, PortraitStage, Sitting
from headsmith.v1 import portrait_service_pb2 as api
from headsmith.v1 import portrait_service_pb2_grpc as services

KINDS = {api.PORTRAIT_KIND_UNSPECIFIED: "color", api.PORTRAIT_KIND_COLOR: "color", api.PORTRAIT_KIND_NORMAL: "normal"}


class PortraitServer(Server, services.PortraitServiceServicer):
    max_message_bytes = MAX_PICTURE_BYTES + MAX_RECIPE_BYTES

    def __init__(self, stage: PortraitStage, pack: Pack, settings: ServerSettings) -> None:
        super().__init__("portrait", "headsmith.v1.PortraitService", pack, settings)
        self._stage = stage
        services.add_PortraitServiceServicer_to_server(self, self.grpc_server)

    def RenderPortrait(
        self, request: api.RenderPortraitRequest, context: grpc.ServicerContext
    ) -> Iterator[api.RenderPortraitResponse]:
        if request.WhichOneof("subject") is None:
            raise InputError("give recipe_json or picture")
        subject = request.picture if request.HasField("picture") else Recipe.from_json(request.recipe_json)
        given = {
            "expression": dict(request.expression) or None,
            "yaw": request.yaw_degrees if request.HasField("yaw_degrees") else None,
            "pitch": request.pitch_degrees if request.HasField("pitch_degrees") else None,
            "size": request.size_pixels or None,
            "kind": KINDS.get(request.kind, request.kind),
            "frames": request.frame_count or None,
        }
        sitting = Sitting.parse(**{name: value for name, value in given.items() if value is not None})
        for png in self.workers.stream(
            lambda: (encode_frames([each]) for each in self._stage.portray(subject, sitting))
        ):
            yield api.RenderPortraitResponse(png=png)

    def FitPicture(self, request: api.FitPictureRequest, context: grpc.ServicerContext) -> api.FitPictureResponse:
        controls = Controls.from_json(request.controls_json or "{}")
        recipe = self.workers.run(lambda: self._stage.fit(request.picture, controls))
        return api.FitPictureResponse(recipe_json=recipe.to_json())
