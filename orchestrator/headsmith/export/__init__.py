"""From meshes and maps to the files that engines import."""
