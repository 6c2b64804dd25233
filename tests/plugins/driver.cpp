// Runs the Unreal plugin's core as its engine layer does. Arguments and results are NAME=VALUE.
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "headsmith_client.h"

int main(int count, char** arguments) {
  std::map<std::string, std::string> given;
  for (int index = 1; index < count; ++index) {
    const std::string argument = arguments[index];
    given[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
  }
  std::vector<headsmith_control> controls;
  for (const auto& [name, value] : given) {
    if (name[0] == '+') controls.push_back({name.c_str() + 1, value.c_str()});
  }
  const auto text = [&](const char* name) { return given.count(name) ? given[name].c_str() : nullptr; };
  const auto number = [&](const char* name) { return given.count(name) ? std::stoi(given[name]) : 0; };

  const headsmith_server server{text("address"), text("token"),      text("authority"), text("certificate"),
                                text("key"),     number("attempts"), number("deadline")};
  const headsmith_request request{text("recipe"),        controls.data(),  static_cast<int32_t>(controls.size()),
                                  number("size"),        number("finest"), number("coarsest"),
                                  HEADSMITH_ARKIT,       text("root"),     text("name"),
                                  number("replace") != 0};
  headsmith_job* job = headsmith_start(&server, &request);
  const headsmith_result* result;
  while (!(result = headsmith_wait(job, 10))) {
    if (number("cancel") && headsmith_progress(job) > 0) headsmith_cancel(job);
  }

  std::cout << "status=" << result->status << "\nerror=" << result->error << "\nprogress=" << headsmith_progress(job)
            << '\n';
  for (int index = 0; index < result->mesh_count; ++index) std::cout << "mesh=" << result->meshes[index] << '\n';
  for (int index = 0; index < result->material_count; ++index) {
    const headsmith_material& material = result->materials[index];
    std::cout << "material=" << material.name << '|' << material.base_color << '|' << material.normal << '|'
              << material.orm << '|' << material.blended << '\n';
  }
  headsmith_free(job);
}
