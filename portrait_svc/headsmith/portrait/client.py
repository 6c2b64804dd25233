"""The portrait stage, in another process."""

from collections.abc import Iterator

from headsmith.core.controls import Controls
from headsmith.core.images import decode_rgba
from headsmith.core.recipe import Recipe
from headsmith.core.serving.call import Call
from headsmith.core.serving.replicas import CLIENT_PATIENCE, Replicas
from headsmith.core.serving.security import Security
from headsmith.portrait.sitting import Picture, Sitting
from headsmith.v1 import portrait_service_pb2 as api
from headsmith.v1.portrait_service_pb2_grpc import PortraitServiceStub


class PortraitClient:
    def __init__(self, addresses: str, security: Security | None = None) -> None:
        self._replicas = Replicas(
            "portrait", addresses, lambda target: PortraitServiceStub(target.channel()), security, CLIENT_PATIENCE
        )

    def portray(self, subject: Recipe | bytes, sitting: Sitting) -> Iterator[Picture]:
        request = api.RenderPortraitRequest(
            # On the wire, an empty expression is none at all.
            expression={"neutral": 1} if sitting.expression == {} else sitting.expression,
            yaw_degrees=sitting.yaw,
            pitch_degrees=sitting.pitch,
            size_pixels=sitting.size,
            kind=api.PortraitKind.Value(f"PORTRAIT_KIND_{sitting.kind.upper()}"),
            frame_count=sitting.frames,
        )

        if isinstance(subject, Recipe):
            request.recipe_json = subject.to_json()
        else:
            request.picture = subject

        def attempt(stub: PortraitServiceStub, call: Call) -> list[api.RenderPortraitResponse]:
            return list(stub.RenderPortrait(request, **self._replicas.arguments(call)))

        return (decode_rgba(frame.png, "the server's portrait")[..., :3] for frame in self._replicas.run(attempt))

    def fit(self, picture: bytes, controls: Controls) -> Recipe:
        request = api.FitPictureRequest(picture=picture, controls_json=controls.model_dump_json(exclude_none=True))
        response = self._replicas.run(lambda stub, call: stub.FitPicture(request, **self._replicas.arguments(call)))
        return Recipe.from_json(response.recipe_json)
