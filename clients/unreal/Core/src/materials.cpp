#include "materials.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "error.h"
#include "request.h"

namespace headsmith {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

const std::string kTableFile = "materials.json";
constexpr int kTableFormat = 1;

const Value& Field(const Struct& object, const std::string& name) {
  const auto found = object.fields().find(name);
  return found == object.fields().end() ? Value::default_instance() : found->second;
}

}  // namespace

std::vector<Material> ReadMaterials(const HeadFolder& head) {
  Struct table;
  if (!google::protobuf::util::JsonStringToMessage(ReadText(head.PathOf(kTableFile)), &table).ok() ||
      Field(table, "format").number_value() != kTableFormat) {
    throw Error(grpc::FAILED_PRECONDITION, kTableFile + " is damaged, or is from a newer release: update this plugin");
  }
  const auto files = head.Files();
  std::vector<Material> materials;
  for (const auto& named : Field(table, "materials").struct_value().fields()) {
    const Struct& row = named.second.struct_value();
    const auto texture = [&](const char* role) -> std::string {
      const std::string& name = Field(Field(row, "textures").struct_value(), role).string_value();
      if (name.empty()) return "";
      if (!std::count(files.begin(), files.end(), name)) {
        throw Error(grpc::INTERNAL, kTableFile + " names '" + name + "', which the head lacks");
      }
      return head.PathOf(name).u8string();
    };
    materials.push_back({named.first, texture("base_color"), texture("normal"), texture("orm"), texture("specular"),
                         static_cast<float>(Field(row, "roughness").number_value()),
                         static_cast<float>(Field(row, "specular").number_value()), Field(row, "blended").bool_value(),
                         Field(row, "two_sided").bool_value()});
  }
  std::sort(materials.begin(), materials.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return materials;
}

}  // namespace headsmith
