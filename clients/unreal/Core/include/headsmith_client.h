/* Downloads heads from a Headsmith server.
 *
 * The interface is C, so that neither gRPC's headers nor a second C++ runtime meet the engine's.
 * All text is UTF-8, and a null pointer passed in is empty text. A zeroed struct has every default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(_WIN32) && defined(HEADSMITH_CLIENT_EXPORTS)
#define HEADSMITH_CLIENT_API __declspec(dllexport)
#elif defined(_WIN32)
#define HEADSMITH_CLIENT_API __declspec(dllimport)
#else
#define HEADSMITH_CLIENT_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct headsmith_server {
  /* HOST:PORT, which is TLS unless the host is this computer and no authority is given.
   * `https://` or `http://` in front decides it instead. */
  const char* address;
  const char* token;
  /* PEM files: the authority that signed the server's certificate, and the client's own identity. */
  const char* authority_path;
  const char* certificate_path;
  const char* key_path;
  /* How often a call is tried while the server is down. 0 means 8. */
  int32_t attempts;
  /* The time allowed to each attempt, and to waiting for a full server. 0 means 600. */
  int32_t deadline_seconds;
} headsmith_server;

/* A text field of `Controls`, such as `age`, or a slider, such as `features.NAME` or `details.NAME`. */
typedef struct headsmith_control {
  const char* name;
  const char* value;
} headsmith_control;

typedef enum headsmith_shapes { HEADSMITH_ARKIT, HEADSMITH_ARKIT_AND_VISEMES, HEADSMITH_NO_SHAPES } headsmith_shapes;

typedef struct headsmith_request {
  /* A recipe file to start from. What neither it nor the controls give is drawn from the seed. */
  const char* recipe_path;
  const headsmith_control* controls;
  int32_t control_count;
  /* 0 means 2048. */
  int32_t size_pixels;
  /* Every LOD from the finest to the coarsest is made. */
  int32_t finest_lod;
  int32_t coarsest_lod;
  headsmith_shapes shapes;
  /* The head goes in the folder `name` of `root`. */
  const char* root;
  const char* name;
  /* Whether to replace another head of that name. Other work is never replaced. */
  bool replace;
} headsmith_request;

typedef struct headsmith_material {
  /* As in the GLB: skin, eyes, teeth, tongue, brows, lashes or tearline. */
  const char* name;
  /* Full paths, empty where there is no such map. */
  const char* base_color;
  const char* normal;
  const char* orm;
  const char* specular_map;
  /* These multiply the maps. */
  float roughness;
  float specular;
  bool blended;
  bool two_sided;
} headsmith_material;

#define HEADSMITH_STATUS_OK 0
#define HEADSMITH_STATUS_CANCELLED 1

typedef struct headsmith_result {
  /* A gRPC status code. Faults of the client itself use the nearest one. */
  int32_t status;
  /* One line, fit to show to an artist. Empty on success. */
  const char* error;
  const char* folder;
  /* Full paths of the GLBs, from the finest LOD to the coarsest. */
  const char* const* meshes;
  int32_t mesh_count;
  const headsmith_material* materials;
  int32_t material_count;
} headsmith_result;

typedef struct headsmith_job headsmith_job;

/* Starts a download on a thread of its own. The arguments are copied. The same request again goes on where an
 * interrupted one stopped, and downloads nothing where the head is already there. */
HEADSMITH_CLIENT_API headsmith_job* headsmith_start(const headsmith_server* server, const headsmith_request* request);

/* The share of the bytes that has arrived, from 0 to 1. */
HEADSMITH_CLIENT_API float headsmith_progress(const headsmith_job* job);

/* The result, which lives as long as the job, or null if there is none within the time. */
HEADSMITH_CLIENT_API const headsmith_result* headsmith_wait(headsmith_job* job, int32_t milliseconds);

/* Stops the work here and on the server. The result follows. */
HEADSMITH_CLIENT_API void headsmith_cancel(headsmith_job* job);

/* Cancels the job if it still runs, and waits for its thread. */
HEADSMITH_CLIENT_API void headsmith_free(headsmith_job* job);

#ifdef __cplusplus
}
#endif
