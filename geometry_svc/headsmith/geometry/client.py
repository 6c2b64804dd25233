"""The geometry stage, in another process."""

from headsmith.core.mesh import Geometry
from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.serving.security import Security
from headsmith.core.serving.stage_calls import StageCaller
from headsmith.v1.stage_services_pb2 import BuildGeometryRequest
from headsmith.v1.stage_services_pb2_grpc import GeometryServiceStub


class GeometryClient:
    def __init__(self, addresses: str, security: Security | None = None) -> None:
        self._call = StageCaller(
            "geometry",
            addresses,
            security,
            method=lambda channel: GeometryServiceStub(channel).BuildGeometry,
            message=BuildGeometryRequest,
        )

    def build(self, recipe: Recipe, options: Options) -> Geometry:
        return self._call(Geometry, recipe=recipe, options=options)
