#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "gcs/v1/session.pb.h"

namespace gcs::client {

// Opens SessionService.Connect streams. Everything happens on the client's loop, and no method
// calls the listener back before it returns.
class Transport {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // It may move from the frame.
    virtual void OnFrame(v1::ServerFrame& frame) = 0;
    virtual void OnWritten() = 0;
    // Whether it has no call and no subscription that a frame could be for.
    virtual bool IsIdle() const { return false; }
    // The last call. It also reports a failure to connect. DEADLINE_EXCEEDED means that the server
    // hangs, or its store does.
    virtual void OnClosed(const absl::Status& status) = 0;
  };

  // Destroying it, even from the listener, cancels it and ends the listener's calls.
  class Stream {
   public:
    virtual ~Stream() = default;
    // One at a time: wait for OnWritten. The first may come at once.
    virtual void Write(const v1::ClientFrame& frame) = 0;
  };

  virtual ~Transport() = default;
  virtual std::unique_ptr<Stream> Open(const std::string& address, Listener& listener) = 0;
};

}  // namespace gcs::client
