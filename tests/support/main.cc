#include <gmock/gmock.h>

#include <cstdlib>

#include "base/program.h"

int main(int argc, char** argv) {
  // ./dev sets it for Bazel's cache, and each gcsd that a test starts would warn of it.
  unsetenv("GCS_LIBRARIES");  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  gcs::SetUpProgram();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
