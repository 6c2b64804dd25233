#pragma once

#include <grpcpp/support/status.h>

#include <cstring>
#include <stdexcept>
#include <string>

namespace headsmith {

// A failure whose message is one line, fit to show to an artist. It never crosses the C interface.
struct Error : std::runtime_error {
  Error(grpc::StatusCode status, const std::string& message) : std::runtime_error(message), code(status) {}

  // gRPC gives an oversized message the same status, but waiting would not help.
  bool server_full() const { return code == grpc::RESOURCE_EXHAUSTED && !std::strstr(what(), "larger than max"); }

  // Whether the same call may succeed later. No call has side effects, so repeating is safe.
  bool transient() const {
    return server_full() || code == grpc::UNAVAILABLE || code == grpc::ABORTED || code == grpc::DATA_LOSS;
  }

  grpc::StatusCode code;
};

}  // namespace headsmith
