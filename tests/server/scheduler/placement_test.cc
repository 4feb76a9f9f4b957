#include "server/scheduler/placement.h"

#include <deque>

#include "proto/label_selector.h"
#include "tests/support/matchers.h"

namespace gcs::control {
namespace {

using Group = v1::PlacementGroup;
using Pairs = std::map<std::string, std::string>;

class PlacementTest : public testing::Test {
 protected:
  void AddHost(const std::string& id, double total, double available, const Pairs& labels = {}) {
    NodeCapacity& host = hosts_.emplace_back();
    host.node.set_id(id);
    host.node.mutable_labels()->insert(labels.begin(), labels.end());
    v1::NodeResources report;
    report.set_node_id(id);
    report.mutable_total()->insert({{"CPU", total}, {std::string(200, 'r'), 9}, {"CPUs", 9}});
    report.mutable_available()->insert({{"CPU", available}, {"", 9}});
    host.SetReport({id, 0, report.SerializeAsString()});
    candidates_.push_back({&host});
  }
  v1::Bundle& AddBundle(double cpus, const Pairs& selector = {}) {
    v1::Bundle& bundle = *group_.add_bundles();
    (*bundle.mutable_resources())["CPU"] = cpus;
    bundle.mutable_label_selector()->insert(selector.begin(), selector.end());
    return bundle;
  }
  Placement With(v1::PlacementStrategy strategy) {
    group_.set_strategy(strategy);
    return Place(group_, Shape(group_), candidates_);
  }

  Group group_;
  std::deque<NodeCapacity> hosts_;
  std::vector<Candidate> candidates_;
};

TEST_F(PlacementTest, EachStrategyHasItsShape) {
  AddHost("a", 4, 4);
  AddHost("b", 2, 2);
  for (const double cpus : {1, 2, 1}) AddBundle(cpus);
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_PACK).node_ids, ElementsAre("a", "a", "a"));
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_STRICT_PACK).node_ids, ElementsAre("a", "a", "a"));
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_SPREAD).node_ids, ElementsAre("b", "a", "a"));
  EXPECT_EQ(With(v1::PLACEMENT_STRATEGY_STRICT_SPREAD).obstacle, Group::OBSTACLE_INFEASIBLE);
  AddBundle(1);
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_PACK).node_ids, ElementsAre("a", "a", "a", "b"));
  EXPECT_EQ(With(v1::PLACEMENT_STRATEGY_STRICT_PACK).obstacle, Group::OBSTACLE_INFEASIBLE);
}

TEST_F(PlacementTest, BusyOrClosedNodesAreNoResourcesAndNotInfeasible) {
  AddHost("busy", 4, 1);
  AddHost("closed", 4, 4);
  candidates_.back().open = false;
  AddBundle(2);
  EXPECT_EQ(With(v1::PLACEMENT_STRATEGY_PACK).obstacle, Group::OBSTACLE_NO_RESOURCES);
}

TEST_F(PlacementTest, FractionsAddUpExactly) {
  AddHost("a", 0.3, 0.3);
  for (int i = 0; i < 3; ++i) AddBundle(0.1);
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_STRICT_PACK).node_ids, ElementsAre("a", "a", "a"));
}

TEST_F(PlacementTest, StrictPackTriesThePreferredNodeFirst) {
  AddHost("roomy", 8, 8);
  AddHost("preferred", 1, 1);
  group_.set_preferred_node_id("preferred");
  AddBundle(1);
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_STRICT_PACK).node_ids, ElementsAre("preferred"));
  AddBundle(1);
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_STRICT_PACK).node_ids, ElementsAre("roomy", "roomy"));
}

TEST_F(PlacementTest, StrictSpreadMovesABundleToMakeWayForAChoosyOne) {
  AddHost("roomy", 8, 8, {{"disk", "ssd"}});
  AddHost("small", 2, 2);
  AddBundle(2);
  AddBundle(1, {{"disk", "ssd"}});
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_STRICT_SPREAD).node_ids, ElementsAre("small", "roomy"));
}

TEST_F(PlacementTest, EqualBundlesDoNotCrowdOutOneBetweenThem) {
  AddHost("a", 2, 2, {{"zone", "a"}});
  AddHost("b", 1, 1, {{"zone", "b"}});
  for (const char* zones : {"in(a,b)", "a", "in(a,b)"}) AddBundle(1, {{"zone", zones}});
  EXPECT_THAT(With(v1::PLACEMENT_STRATEGY_PACK).node_ids, ElementsAre("a", "a", "b"));
}

TEST_F(PlacementTest, TheOrderOfTheBundlesIsPartOfTheShape) {
  for (const char* zones : {"in(a,b)", "a"}) AddBundle(1, {{"zone", zones}});
  const std::string key = Shape(group_).key;
  group_.mutable_bundles()->SwapElements(0, 1);
  EXPECT_NE(Shape(group_).key, key);
}

TEST_F(PlacementTest, AReportGivesEachResourceHoweverManyAreAskedFor) {
  AddHost("a", 4, 3);
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(hosts_[0].Total(std::to_string(i)), 0);
    EXPECT_EQ(hosts_[0].Available("CPU"), Amounts::Scale(3));
  }
  EXPECT_EQ(hosts_[0].Total(std::string(200, 'r')), Amounts::Scale(9));
  EXPECT_EQ(hosts_[0].Available("CPUs"), 0);
}

TEST_F(PlacementTest, AGroupStaysWithinOneDomain) {
  AddHost("a", 1, 1, {{"rack", "1"}});
  AddHost("b", 1, 1, {{"rack", "2"}});
  AddHost("c", 1, 1, {{"rack", "2"}});
  AddHost("unlabelled", 9, 9);
  group_.set_domain_label("rack");
  AddBundle(1);
  AddBundle(1);
  const Placement placement = With(v1::PLACEMENT_STRATEGY_PACK);
  EXPECT_THAT(placement.node_ids, ElementsAre("b", "c"));
  EXPECT_EQ(placement.domain, "2");
  group_.set_domain("1");
  EXPECT_EQ(With(v1::PLACEMENT_STRATEGY_PACK).obstacle, Group::OBSTACLE_INFEASIBLE);
}

TEST(LabelSelectorTest, EachFormMatchesWhatItSays) {
  const auto matches = [](const std::string& rule, const Pairs& labels) {
    LabelMap selector;
    selector["k"] = rule;
    EXPECT_EQ(LabelRule::Parse(rule).ToString(), rule);
    return LabelSelector(selector).Matches({labels.begin(), labels.end()});
  };
  for (const char* rule : {"x", "!y", "in(w,x)", "!in(y,z)"})
    EXPECT_TRUE(matches(rule, {{"k", "x"}}));
  for (const char* rule : {"y", "!x", "in(y,z)", "!in(w,x)"})
    EXPECT_FALSE(matches(rule, {{"k", "x"}}));
  EXPECT_FALSE(matches("x", {}));
  EXPECT_TRUE(matches("!x", {}));
}

}  // namespace
}  // namespace gcs::control
