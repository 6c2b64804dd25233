"""What every stage shares: recipes, meshes, maps, packs, errors, inference and serving.

Axis letters in array annotations:

    V  control vertices of the template      N  vertices of one primitive    S  blendshapes
    Q  polygons                              T  triangles                    J  joints
    U  texture coordinates                   K  sparse entries               M  identity modes
    H, W  rows and columns at the output size          R  rows and columns at the pack's resolution

Space is in metres, right-handed, +Y up, nose to +Z, the character's left at +X. Texture coordinates follow glTF:
(0, 0) is the top left of the image. Images are RGB, never BGR.
"""
