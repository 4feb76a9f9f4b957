#include "accessors/node_info_accessor.h"
#include "base/random.h"
#include "ray/syncer.pb.h"
#include "server/ray/convert/records.h"
#include "server/ray/raylet/resource_view.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

namespace sync = wire::syncer;

// With `bundles`, the names are as long and as alike as those of real nodes.
sync::ResourceViewSyncMessage ViewOf(double free_cpus, int bundles) {
  sync::ResourceViewSyncMessage view;
  for (int i = 0; i < bundles; ++i)
    (*view.mutable_resources_total())[absl::StrCat("CPU_group_", i, std::string(37, 'f'))] = 1;
  *view.mutable_resources_available() = view.resources_total();
  (*view.mutable_resources_total())["CPU"] = 64;
  (*view.mutable_resources_available())["CPU"] = free_cpus;
  return view;
}

class SyncerTest : public RayTest {
 protected:
  struct Node {
    OpenCall stream;
    int64_t version = 0;
    int bundles = 8;
    // The versions that it has been sent, by node id.
    std::map<std::string, int64_t> heard{};
  };

  void AddNodes(int count) {
    for (int number = 0; number < count; ++number) {
      Do(NewRaylet(number, 64));
      nodes_.emplace_back();
      Connect(number);
    }
    for (int number = 0; number < count; ++number) Report(number);
    Settle();
  }

  void Connect(int number) {
    Node& node = nodes_[number];
    node.heard.clear();
    node.stream = OpenSyncStream(number);
    node.stream->on_bulk = [this, number](const std::string& plain, size_t size) {
      ++writes_;
      plain_bytes_ += plain.size();
      sent_bytes_ += size;
      const auto batch = Unpack<sync::RaySyncMessageBatch>(plain);
      EXPECT_GT(batch.messages_size(), 0);
      for (const sync::RaySyncMessage& message : batch.messages()) {
        EXPECT_NE(message.node_id(), IdOf(kNodeId, number));
        EXPECT_GT(message.version(),
                  std::exchange(nodes_[number].heard[message.node_id()], message.version()));
      }
    };
  }

  void Tell(int teller, int subject, int64_t version, const std::string& view) {
    sync::RaySyncMessageBatch batch;
    sync::RaySyncMessage& message = *batch.add_messages();
    message.set_node_id(IdOf(kNodeId, subject));
    message.set_version(version);
    message.set_sync_message(view);
    nodes_[teller].stream->Send(batch.SerializeAsString());
  }
  void Report(int number, double free_cpus = 1) {
    Node& node = nodes_[number];
    Tell(number, number, ++node.version, ViewOf(free_cpus, node.bundles).SerializeAsString());
  }
  void Settle() { loop_.Advance(absl::Seconds(2)); }

  // How many of the others have the node's last view.
  int Informed(int subject) {
    return static_cast<int>(std::ranges::count_if(nodes_, [&](Node& node) {
      return node.heard[IdOf(kNodeId, subject)] == nodes_[subject].version;
    }));
  }

  std::deque<Node> nodes_;
  size_t writes_ = 0;
  size_t plain_bytes_ = 0;
  size_t sent_bytes_ = 0;
};

TEST_F(SyncerTest, WhateverHappensEachNodeGetsTheOthersViewsInOrderAndTheLastOfEach) {
  constexpr int kNodes = 40;
  AddNodes(kNodes);
  Random random(1);
  for (int event = 0; event < 1500; ++event) {
    const int number = static_cast<int>(random.Below(kNodes));
    Node& node = nodes_[number];
    const uint64_t kind = random.Below(40);
    if (kind == 0) {
      GiveUp(node.stream);
      Connect(number);
    }
    if (kind < 4) node.bundles = static_cast<int>(random.Below(12));
    if (kind == 4) node.stream->bulk_cost = absl::Microseconds(random.Below(500));
    Report(number);
    if (kind > 30) loop_.Step();
    if (kind > 37) loop_.Advance(absl::Milliseconds(random.Below(20)));
  }
  Settle();
  for (int number = 0; number < kNodes; ++number) EXPECT_EQ(Informed(number), kNodes - 1) << number;
}

TEST_F(SyncerTest, ViewsGoInOneCompressedWriteToEachNode) {
  AddNodes(200);
  EXPECT_EQ(Informed(0), 199);
  EXPECT_EQ(writes_, 200);
  EXPECT_LT(sent_bytes_, plain_bytes_ / 5);
}

TEST_F(SyncerTest, AViewTooLargeToCompressGoesAlongWithCompressedOnes) {
  AddNodes(20);
  nodes_[19].bundles = 3000;
  for (int number = 0; number < 20; ++number) {
    ++nodes_[number].bundles;
    Report(number);
  }
  Settle();
  EXPECT_EQ(Informed(19), 19);
}

TEST_F(SyncerTest, CostlyWritesSlowTheRoundsButNotAChangeOfCapacity) {
  AddNodes(20);
  for (Node& node : nodes_) node.stream->bulk_cost = absl::Milliseconds(10);
  writes_ = 0;
  for (int tick = 0; tick < 100; ++tick) {
    Report(0);
    loop_.Advance(absl::Milliseconds(20));
  }
  // Three tenths of two seconds.
  EXPECT_NEAR(writes_, 60, 3);

  for (Node& node : nodes_) node.stream->bulk_cost = absl::ZeroDuration();
  Report(1);
  ++nodes_[2].bundles;
  Report(2);
  Report(2);
  loop_.RunUntilIdle();
  EXPECT_EQ(Informed(1), 0);
  EXPECT_EQ(Informed(2), 19);
}

TEST_F(SyncerTest, HearsayCountsOnlyIfItIsNewerAndDoesNotGoBack) {
  AddNodes(3);
  const auto free_cpus = [&] {
    return Must(CALL(v1::NodeResources, store().Nodes().AsyncGetResources(IdOf(kNodeId, 0), done)))
        .available()
        .at("CPU");
  };
  Tell(1, 0, nodes_[0].version, ViewOf(5, 8).SerializeAsString());
  Tell(1, 0, nodes_[0].version + 1, "\xff");
  Settle();
  EXPECT_EQ(free_cpus(), 1);
  Tell(1, 0, ++nodes_[0].version, ViewOf(7, 8).SerializeAsString());
  Settle();
  EXPECT_EQ(free_cpus(), 7);
  EXPECT_EQ(Informed(0), 1);
}

TEST_F(SyncerTest, ANewStreamIsNotToldOfANodeWhoseStreamHasEnded) {
  AddNodes(20);
  GiveUp(nodes_[0].stream);
  GiveUp(nodes_[19].stream);
  Connect(19);
  Settle();
  EXPECT_EQ(nodes_[19].heard.size(), 18);
}

TEST(ResourceViewTest, ItAgreesWithTheParserOnDamagedViewsToo) {
  sync::ResourceViewSyncMessage original = ViewOf(3, 2);
  (*original.mutable_resources_total())[std::string(200, 'n')] = 2;
  (*original.mutable_resources_available())[""] = 0;
  original.add_node_activity("busy");
  Random random(1);
  const auto sorted = [](const auto& map) {
    std::map<std::string, uint64_t> bits;
    for (const auto& [name, quantity] : map) bits[name] = std::bit_cast<uint64_t>(quantity);
    return bits;
  };
  for (int round = 0; round < 5000; ++round) {
    std::string encoded = original.SerializeAsString();
    if (round > 0) encoded[random.Below(encoded.size())] = static_cast<char>(random.Below(256));
    sync::ResourceViewSyncMessage parsed;
    const std::optional<ResourceView> view = ResourceView::Read(encoded);
    ASSERT_EQ(view.has_value(), parsed.ParseFromString(encoded)) << Hex(encoded);
    if (!view) continue;
    v1::NodeResources resources;
    ASSERT_TRUE(resources.ParseFromString(view->resources));
    ASSERT_EQ(sorted(resources.total()), sorted(parsed.resources_total()));
    ASSERT_EQ(sorted(resources.available()), sorted(parsed.resources_available()));
  }
}

TEST(ResourceViewTest, CapacityIsTheTotalsAndTheDrain) {
  const auto capacity = [](const sync::ResourceViewSyncMessage& view) {
    return ResourceView::Read(view.SerializeAsString()).value_or(ResourceView()).capacity;
  };
  sync::ResourceViewSyncMessage draining = ViewOf(1, 8);
  draining.set_is_draining(true);
  EXPECT_EQ(capacity(ViewOf(1, 8)), capacity(ViewOf(2, 8)));
  EXPECT_NE(capacity(ViewOf(1, 8)), capacity(ViewOf(1, 9)));
  EXPECT_NE(capacity(ViewOf(1, 8)), capacity(draining));
}

}  // namespace
}  // namespace gcs::ray
