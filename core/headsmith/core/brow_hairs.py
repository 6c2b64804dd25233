"""A person's brow hairs on the head. The geometry stage raises cards on them, and the render-map stage paints them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int, UInt8

from headsmith.core.brow_growth import POINTS, brow_shades, grow_brows
from headsmith.core.raster import AtlasRaster
from headsmith.core.recipe import Recipe
from headsmith.core.template import Template

# The chart that brows grow in is a cylinder about a vertical axis this far behind the eyes.
AXIS_DEPTH_MM = 55.0
CHART_RADIUS_MM = 80.0
CHART_BOX_MM = np.array([(-80.0, 6.0), (80.0, 40.0)])
CHART_NODES = 96


@dataclass(frozen=True, eq=False)
class BrowHairs:
    points: Float32[np.ndarray, "H K 3"]
    """On the skin of the reference head, from root to tip."""
    uvs: Float32[np.ndarray, "H K 2"]
    """The same points in the atlas."""
    widths_mm: Float[np.ndarray, " H"]
    """At the root; a hair tapers to nothing."""
    boldness: Float[np.ndarray, " H"]
    colors: UInt8[np.ndarray, "H 3"]


class BrowChart:
    """Finds points of the chart on any mesh of the reference head."""

    def __init__(self, vertices: Float[np.ndarray, "N 3"], triangles: Int[np.ndarray, "T 3"]) -> None:
        x, y, z = (1000 * vertices + (0, 0, AXIS_DEPTH_MM)).T
        low, high = CHART_BOX_MM
        corners = ((np.c_[CHART_RADIUS_MM * np.arctan2(x, z), y] - low) / (high - low))[triangles]
        inside = np.flatnonzero(((corners.max(1) > 0) & (corners.min(1) < 1)).all(1) & (z[triangles].min(1) > 0))
        # The outermost skin is drawn last, and so hides folds and eye sockets.
        self.triangle_ids = inside[np.hypot(x, z)[triangles[inside]].mean(1).argsort(kind="stable")]
        self.raster = AtlasRaster.draw(corners[self.triangle_ids], triangles[self.triangle_ids], CHART_NODES)

    @staticmethod
    def between_nodes(points: Float[np.ndarray, "*P 2"]) -> sparse.csr_array:
        """The matrix from values at the raster's texels to values at points of the chart."""
        low, high = CHART_BOX_MM
        places = np.clip((points.reshape(-1, 2) - low) / (high - low) * CHART_NODES - 0.5, 0, CHART_NODES - 1.001)
        right, up = (places % 1).T.astype(np.float32)
        nodes = (places.astype(int) @ (1, CHART_NODES))[:, None] + (0, 1, CHART_NODES, CHART_NODES + 1)
        weights = np.c_[(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up]
        starts = np.arange(0, nodes.size + 1, 4)
        return sparse.csr_array((weights.ravel(), nodes.ravel(), starts), shape=(len(places), CHART_NODES**2))


class BrowField:
    """The brows of any recipe, laid on a pack's reference head and in its atlas."""

    def __init__(self, template: Template) -> None:
        self._template = template

    @cached_property
    def _nodes(self) -> Float32[np.ndarray, "nodes 5"]:
        template = self._template
        chart = BrowChart(template.vertices, template.triangles)
        uvs = chart.raster.bake_corners(template.uvs[template.triangle_uvs[chart.triangle_ids]])
        return np.dstack([chart.raster.bake(template.vertices), uvs]).reshape(-1, 5)

    def hairs(self, recipe: Recipe) -> BrowHairs:
        flat = grow_brows(recipe)
        found = (BrowChart.between_nodes(flat.points) @ self._nodes).reshape(-1, POINTS, 5)
        return BrowHairs(
            found[..., :3], found[..., 3:], flat.widths_mm, flat.boldness, brow_shades(recipe)[flat.shades]
        )
