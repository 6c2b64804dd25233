// The C interface: a download on its own thread, and the storage of its result.
#include <future>
#include <optional>

#include "client.h"
#include "error.h"
#include "headsmith_client.h"
#include "materials.h"
#include "request.h"

struct headsmith_job {
  void Run(const headsmith::Request& request) {
    const headsmith::HeadFolder head(request.root, request.name);
    folder = head.path().u8string();
    client->Download(client->ResolveRecipe(request.who), request.options, head, request.replace);

    for (const auto& name : head.Files()) {
      if (head.PathOf(name).extension() == ".glb") meshes.push_back(head.PathOf(name).u8string());
    }
    for (const auto& mesh : meshes) mesh_views.push_back(mesh.c_str());
    materials = headsmith::ReadMaterials(head);
    for (const auto& m : materials) {
      material_views.push_back({m.name.c_str(), m.base_color.c_str(), m.normal.c_str(), m.orm.c_str(),
                                m.specular_map.c_str(), m.roughness, m.specular, m.blended, m.two_sided});
    }
    result = {grpc::OK,
              "",
              folder.c_str(),
              mesh_views.data(),
              static_cast<int32_t>(mesh_views.size()),
              material_views.data(),
              static_cast<int32_t>(material_views.size())};
  }

  // Runs a step, and turns whatever it throws into the result.
  template <typename Step>
  void Guard(const Step& step) {
    try {
      step();
    } catch (const headsmith::Error& fault) {
      Fail(fault.code, fault.what());
    } catch (const std::filesystem::filesystem_error& fault) {
      Fail(grpc::PERMISSION_DENIED, "cannot write " + folder + ": " + fault.code().message());
    } catch (const std::exception& fault) {
      Fail(grpc::INTERNAL, fault.what());
    }
  }

  void Fail(grpc::StatusCode code, const std::string& message) {
    error = message;
    result = {code, error.c_str(), "", nullptr, 0, nullptr, 0};
  }

  std::optional<headsmith::Client> client;
  std::string error, folder;
  std::vector<std::string> meshes;
  std::vector<const char*> mesh_views;
  std::vector<headsmith::Material> materials;
  std::vector<headsmith_material> material_views;
  headsmith_result result{};
  // Last, so that its destructor waits for the thread before the rest is freed. Empty if the request was refused.
  std::future<void> worker;
};

headsmith_job* headsmith_start(const headsmith_server* server, const headsmith_request* given) {
  auto* job = new headsmith_job;
  job->Guard([&] {
    const auto request = headsmith::ReadRequest(*server, *given);
    job->client.emplace(request.server);
    job->worker = std::async(std::launch::async, [job, request] { job->Guard([&] { job->Run(request); }); });
  });
  return job;
}

float headsmith_progress(const headsmith_job* job) { return job->client ? job->client->progress() : 0; }

const headsmith_result* headsmith_wait(headsmith_job* job, int32_t milliseconds) {
  const bool done = !job->worker.valid() ||
                    job->worker.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  return done ? &job->result : nullptr;
}

void headsmith_cancel(headsmith_job* job) {
  if (job->client) job->client->Cancel();
}

void headsmith_free(headsmith_job* job) {
  if (job) headsmith_cancel(job);
  delete job;
}
