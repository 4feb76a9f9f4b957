#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "google/protobuf/map.h"

namespace gcs::control {

// Quantities of resources in ten-thousandths, so that sums are exact.
class Amounts {
 public:
  using Quantities = google::protobuf::Map<std::string, double>;

  static int64_t Scale(double quantity) {
    // Far above any real quantity, and low enough that a great many can be added up.
    constexpr double kMax = 1e17;
    return quantity > 0 ? std::llround(std::min(quantity * 10'000, kMax)) : 0;
  }

  static double Unscale(int64_t amount) { return static_cast<double>(amount) / 10'000; }

  Amounts() = default;
  explicit Amounts(const Quantities& quantities) {
    for (const auto& [name, quantity] : quantities) Add(name, Scale(quantity));
  }

  void Add(const Amounts& other, int sign = 1) {
    for (const auto& [name, amount] : other) Add(name, sign * amount);
  }

  int64_t operator[](const std::string& name) const {
    const auto found = amounts_.find(name);
    return found == amounts_.end() ? 0 : found->second;
  }
  // None of them is zero.
  std::map<std::string, int64_t>::const_iterator begin() const { return amounts_.begin(); }
  std::map<std::string, int64_t>::const_iterator end() const { return amounts_.end(); }

 private:
  void Add(const std::string& name, int64_t amount) {
    constexpr int64_t kMaxSum = int64_t{1} << 61;
    int64_t& sum = amounts_[name];
    sum = std::clamp(sum + amount, -kMaxSum, kMaxSum);
    if (sum == 0) amounts_.erase(name);
  }

  std::map<std::string, int64_t> amounts_;
};

}  // namespace gcs::control
