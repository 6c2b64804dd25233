#pragma once

#include <grpcpp/support/status.h>

#include <stdexcept>
#include <string>

namespace headsmith {

// A failure whose message is one line, fit to show to an artist. It never crosses the C interface.
struct Error : std::runtime_error {
  Error(grpc::StatusCode status, const std::string& message) : std::runtime_error(message), code(status) {}

  // Whether the same call may succeed later. No call has side effects, so repeating is safe.
  bool transient() const {
    return code == grpc::UNAVAILABLE || code == grpc::RESOURCE_EXHAUSTED || code == grpc::ABORTED ||
           code == grpc::DATA_LOSS;
  }

  grpc::StatusCode code;
};

}  // namespace headsmith
