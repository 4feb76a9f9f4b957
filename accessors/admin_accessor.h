#pragma once

#include "accessors/callbacks.h"
#include "gcs/v1/admin.pb.h"

namespace gcs {

class AdminAccessor {
 public:
  virtual ~AdminAccessor() = default;

  // Answered whatever the state of the storage.
  virtual void AsyncGetStatus(Callback<v1::ServerStatus> done) = 0;
};

}  // namespace gcs
