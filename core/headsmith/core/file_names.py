"""The names of the files that every head has beside its recipe."""

GLB_FILE = "head.glb"
ALBEDO_FILE = "albedo.png"
MAP_FILES = (ALBEDO_FILE, "normal.png", "gloss.png", "specular.png")
SHARED_FOLDER = "shared/"
"""Begins the name of a texture that goes beside the head's folder."""
