"""How a head is delivered. Nothing here changes who it is."""

from typing import Literal

from pydantic import Field

from headsmith.core.document import Document

Size = Literal[512, 1024, 2048, 4096]
Lod = Literal[0, 1, 2, 3]
Engine = Literal["gltf", "unity", "unreal"]
ShapeSet = Literal["arkit", "visemes", "none"]
Extra = Literal["obj", "usd", "masks"]

MAX_RING_POINTS = 1024


class Options(Document):
    size: Size = 2048
    lods: tuple[Lod, ...] = Field(default=(0,), min_length=1, max_length=4)
    """The first is written as `head.glb`, and each further one as `head_lodN.glb`."""
    engine: Engine = "gltf"
    shapes: ShapeSet = "arkit"
    """`visemes` adds the 15 Meta visemes to the 52 ARKit shapes."""
    extras: tuple[Extra, ...] = Field(default=(), max_length=3)
    share_parts: bool = False
    """Refer to eye, teeth and lash textures in `../shared/` instead of embedding them."""
    neck_ring: tuple[tuple[float, float, float], ...] = Field(default=(), max_length=MAX_RING_POINTS)
    """The opening of a studio's body, in order around it. The head moves onto that body, and its neck conforms."""
