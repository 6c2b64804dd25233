"""The colour stage, in another process."""

from typing import cast

import numpy as np
from jaxtyping import UInt8

from headsmith.core.serving.security import Security
from headsmith.core.serving.stage_calls import StageCaller
from headsmith.core.stages import Recoloring
from headsmith.v1.stage_services_pb2 import RecolorRequest
from headsmith.v1.stage_services_pb2_grpc import ColorServiceStub


class ColorClient:
    def __init__(self, addresses: str, security: Security | None = None) -> None:
        self._call = StageCaller(
            "color",
            addresses,
            security,
            method=lambda channel: ColorServiceStub(channel).Recolor,
            message=RecolorRequest,
        )

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]:
        return self._call(cast(type[np.ndarray], UInt8[np.ndarray, "H W 3"]), job=job)
