#include "server/state/row_tree.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "tests/support/matchers.h"

namespace gcs::state {
namespace {

using Model = std::map<std::string, std::string>;

Model Contents(const RowTree& tree) {
  Model contents;
  for (auto at = tree.Seek(""); at.valid(); at.Next()) {
    EXPECT_TRUE(contents.empty() || contents.rbegin()->first < at.row().key());
    contents[std::string(at.row().key())] = std::string(at.row().value());
  }
  return contents;
}

std::string ValueOf(const Row& row) { return row ? std::string(row.value()) : "absent"; }

class RowTreeTest : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RowTreeTest, testing::Range(0, 4));

TEST_P(RowTreeTest, BehavesLikeAMapAndItsCopiesNeverChange) {
  Random random(GetParam());
  // Keys with long shared prefixes, with one another as prefixes, and with the lowest and highest
  // bytes.
  const auto new_key = [&] {
    std::string key(random.Below(3) * std::array{0, 9, 0, 40}[GetParam()], 'p');
    for (uint64_t n = random.Below(9); n > 0; --n)
      key += std::string("\0ab\xff", 4)[random.Below(4)];
    return key;
  };
  RowTree tree;
  Model model;
  std::vector<std::pair<RowTree, Model>> copies;
  constexpr int kSteps = 60'000;
  for (int step = 0; step < kSteps; ++step) {
    std::string key = new_key();
    const auto next = model.lower_bound(key);
    const auto at = tree.Seek(key);
    ASSERT_EQ(at.valid(), next != model.end());
    ASSERT_TRUE(!at.valid() || at.row().key() == next->first);

    // It grows to three levels, and then shrinks to nothing.
    const bool puts = random.Below(10) < (step < kSteps / 2 ? 9 : 2);
    if (!puts && next != model.end() && random.Below(4) != 0) key = next->first;
    const std::string before = model.contains(key) ? model[key] : "absent";
    ASSERT_EQ(ValueOf(tree.Find(key)), before);
    if (puts) {
      ASSERT_EQ(ValueOf(tree.Put(Row(key, 1, model[key] = absl::StrCat(step)))), before);
    } else {
      model.erase(key);
      ASSERT_EQ(ValueOf(tree.Erase(key)), before);
    }

    if (step % 5'000 == 0) copies.emplace_back(tree, model);
    if (step % 500 != 0) continue;
    const std::string prefix = key.substr(0, key.size() / 2);
    EXPECT_EQ(tree.CountPrefix(prefix), std::ranges::count_if(model, [&](const auto& entry) {
                return entry.first.starts_with(prefix);
              }));
  }
  copies.emplace_back(tree, model);
  for (const auto& [key, value] : model) ASSERT_EQ(ValueOf(tree.Erase(key)), value);
  EXPECT_FALSE(tree.Seek("").valid());
  for (const auto& [copy, then] : copies) EXPECT_TRUE(Contents(copy) == then);
}

// Keys that come in order fill their nodes, which then have no room for a shrinking neighbour.
TEST_P(RowTreeTest, KeysThatCameInOrderCanBeErasedInRuns) {
  Random random(GetParam());
  RowTree tree;
  Model model;
  constexpr uint64_t kKeys = 12'000;
  for (uint64_t number = 0; number < kKeys; ++number) {
    tree.Put(Row(absl::StrCat(kKeys + number), 1));
    model[absl::StrCat(kKeys + number)];
  }
  for (const uint64_t run : {3'100, 60, 3'500, 7, 5'000}) {
    const uint64_t first = kKeys + random.Below(kKeys - run);
    for (uint64_t number = first; number < first + run; ++number) {
      const std::string key = absl::StrCat(number);
      ASSERT_EQ(static_cast<bool>(tree.Erase(key)), model.erase(key) == 1);
    }
    ASSERT_TRUE(Contents(tree) == model);
    ASSERT_EQ(tree.CountPrefix(""), model.size());
    ASSERT_EQ(tree.CountPrefix("1"), std::distance(model.begin(), model.lower_bound("2")));
  }
}

}  // namespace
}  // namespace gcs::state
