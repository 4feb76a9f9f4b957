#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace gcs {

// The source of ids and jitter. One seed always gives the same sequence. Not for secrets.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  static Random FromEntropy() {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device()};
    Random random(0);
    random.engine_.seed(seed);
    return random;
  }

  uint64_t Next() { return engine_(); }
  uint64_t Below(uint64_t bound) { return Next() % bound; }

  std::string Bytes(size_t count) {
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>(Next());
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gcs
