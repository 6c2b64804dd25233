#pragma once

#include <string>
#include <vector>

#include "head_folder.h"

namespace headsmith {

// The owner of what a `headsmith_material` points to.
struct Material {
  std::string name, base_color, normal, orm, specular_map;
  float roughness, specular;
  bool blended, two_sided;
};

// The materials in the `materials.json` that the Unreal preset adds, sorted by name.
std::vector<Material> ReadMaterials(const HeadFolder& head);

}  // namespace headsmith
