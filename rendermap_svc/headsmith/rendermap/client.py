"""The render-map stage, in another process."""

import numpy as np
from jaxtyping import Float32

from headsmith.core.maps import RenderMaps
from headsmith.core.options import Size
from headsmith.core.recipe import Recipe
from headsmith.core.serving.security import Security
from headsmith.core.serving.stage_calls import StageCaller
from headsmith.v1.stage_services_pb2 import RenderMapsRequest
from headsmith.v1.stage_services_pb2_grpc import RenderMapServiceStub


class RenderMapClient:
    def __init__(self, addresses: str, security: Security | None = None) -> None:
        self._call = StageCaller(
            "rendermap",
            addresses,
            security,
            method=lambda channel: RenderMapServiceStub(channel).RenderMaps,
            message=RenderMapsRequest,
        )

    def render(self, recipe: Recipe, shape_map: Float32[np.ndarray, "rows rows 3"], size: Size) -> RenderMaps:
        return self._call(RenderMaps, recipe=recipe, shape_map=shape_map, size=size)
