#include "proto/ray_release.h"

#include "tests/support/matchers.h"

namespace gcs {
namespace {

RayRelease Ray(absl::string_view version) { return Must(RayRelease::Parse(version)); }

TEST(RayReleaseTest, APatchIsLikeItsMinor) {
  EXPECT_FALSE(Ray("2.52.99").Has(RayTrait::kBatchedSync));
  EXPECT_TRUE(Ray("2.53.0").Has(RayTrait::kBatchedSync));
  EXPECT_TRUE(Ray("2.56.7").Has(RayTrait::kImpliedGpuDomain));
  EXPECT_FALSE(Ray("2.57.0").Has(RayTrait::kImpliedGpuDomain));
  EXPECT_FALSE(Ray(RayRelease::Newest().text() + "9").IsNewerThanKnown());
}

TEST(RayReleaseTest, ANewerReleaseIsLikeTheNewest) {
  EXPECT_TRUE(Ray("3.0.0.dev0").IsNewerThanKnown());
  EXPECT_TRUE(Ray("3.0.0.dev0").Has(RayTrait::kRenumberedChannels));
  EXPECT_TRUE(Ray("2.100.0").Has(RayTrait::kTokenByDefault));
}

TEST(RayReleaseTest, SupportBeginsAt250) {
  EXPECT_OK(Ray("2.50.0").CheckNotTooOld());
  EXPECT_FAILS(Ray("2.49.2").CheckNotTooOld(), kFailedPrecondition, "Ray 2.49.2 is too old");
  EXPECT_FAILS(Ray("2.9.3").CheckNotTooOld(), kFailedPrecondition, "2.50.0");
}

TEST(RayReleaseTest, AStoreCrossesOnlyBetweenReleasesThatEncodeItAlike) {
  EXPECT_OK(Ray("2.51.2").CheckReadsStoreOf(Ray("2.50.0")));
  EXPECT_OK(Ray("2.61.0").CheckReadsStoreOf(Ray("2.54.0")));
  EXPECT_OK(Ray("2.54.0").CheckReadsStoreOf(Ray("2.61.0")));
  EXPECT_FAILS(Ray("2.52.0").CheckReadsStoreOf(Ray("2.51.2")), kFailedPrecondition,
               "under Ray 2.51.2, and Ray 2.52.0 would misread the label selector");
  EXPECT_FAILS(Ray("2.53.0").CheckReadsStoreOf(Ray("2.54.1")), kFailedPrecondition,
               "tensor transport");
}

}  // namespace
}  // namespace gcs
