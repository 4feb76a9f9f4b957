#include <gmock/gmock.h>

#include "base/program.h"

int main(int argc, char** argv) {
  gcs::SetUpProgram();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
