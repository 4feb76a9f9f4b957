#include "accessors/object_info_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using ObjectsTest = ClusterTest;

TEST_F(ObjectsTest, LocationsComeAndGoAndTheRecordGoesWithTheLast) {
  ObjectInfoAccessor& objects = store().Objects();
  const auto locations = [&] {
    return CALL(v1::ObjectLocations, objects.AsyncGetLocations("o", done));
  };
  Recorder<v1::ObjectLocations> seen;
  FOLLOW(seen, objects.AsyncSubscribe("o", on_change, done));
  for (const char* node : {"c", "a", "b"}) AddNode(node);
  for (const char* node : {"c", "a", "b", "a"}) {
    Must(CALL(Revision, objects.AsyncAddLocation("o", node, {.size = 7}, done)));
  }
  EXPECT_THAT(Must(locations()).node_ids(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(Must(locations()).size(), 7);
  EXPECT_EQ(seen.Take().size(), 3);

  EXPECT_FAILS(CALL(bool, objects.AsyncRemoveLocation("o", "b", 1, done)), kAborted);
  EXPECT_TRUE(Must(CALL(bool, objects.AsyncRemoveLocation("o", "b", done))));
  EXPECT_FALSE(Must(CALL(bool, objects.AsyncRemoveLocation("o", "b", done))));
  EXPECT_THAT(Must(CALL(Page<v1::ObjectLocations>, objects.AsyncList("b", {}, done))).items,
              IsEmpty());
  KillNode("a");
  EXPECT_THAT(seen.view().at("o").node_ids(), ElementsAre("c"));
  KillNode("c");
  EXPECT_THAT(seen.Take(), ElementsAre("put o", "put o", "delete o"));
  EXPECT_FAILS(locations(), kNotFound);
  EXPECT_FAILS(CALL(Revision, objects.AsyncAddLocation("o", "a", done)), kFailedPrecondition);
}

}  // namespace
}  // namespace gcs
