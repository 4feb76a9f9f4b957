#include "server/transport/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <span>

#include "base/check.h"

namespace gcs::rpc {
namespace {

// RFC 1950: a window of 32 KiB, and no dictionary.
constexpr std::array<uint8_t, 2> kHeader{0x78, 0x01};
// RFC 1951: the most that a block without compression holds.
constexpr size_t kMostStored = 0xffff;
constexpr int kLevel = 4;
constexpr int kMemoryLevel = 8;

grpc::Slice ToSlice(std::span<const uint8_t> bytes) { return {bytes.data(), bytes.size()}; }

grpc::Slice StoredBlockHeader(size_t size, bool is_last) {
  const auto low = static_cast<uint8_t>(size);
  const auto high = static_cast<uint8_t>(size >> 8);
  return ToSlice(std::array<uint8_t, 5>{static_cast<uint8_t>(is_last), low, high,
                                        static_cast<uint8_t>(~low), static_cast<uint8_t>(~high)});
}

}  // namespace

DeflatedPiece Deflate(absl::string_view plain) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(plain.data());
  z_stream stream{};
  // The negative window size leaves out the header and the checksum.
  GCS_CHECK(deflateInit2(&stream, kLevel, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                         Z_DEFAULT_STRATEGY) == Z_OK);
  std::vector<uint8_t> blocks(deflateBound(&stream, plain.size()) + 16);
  stream.next_in = bytes;
  stream.avail_in = plain.size();
  stream.next_out = blocks.data();
  stream.avail_out = blocks.size();
  // This kind of flush ends on a whole byte, and marks no block as the last.
  GCS_CHECK(deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0);
  blocks.resize(stream.total_out);
  deflateEnd(&stream);
  return {ToSlice(blocks), plain.size(), adler32_z(1, bytes, plain.size())};
}

void MessageJoiner::Add(const DeflatedPiece& piece) {
  parts_.push_back({&piece, nullptr});
  plain_size_ += piece.plain_size;
  is_deflated_ = true;
}

void MessageJoiner::Add(const grpc::Slice& plain) {
  parts_.push_back({nullptr, &plain});
  plain_size_ += plain.size();
}

grpc::ByteBuffer MessageJoiner::Join() const {
  std::vector<grpc::Slice> slices;
  slices.reserve(parts_.size() + 64);
  if (!is_deflated_) {
    for (const Part& part : parts_) slices.push_back(*part.plain);
    return {slices.data(), slices.size()};
  }
  slices.push_back(ToSlice(kHeader));
  uint64_t checksum = 1;
  for (const auto& [deflated, plain] : parts_) {
    if (deflated != nullptr) {
      slices.push_back(deflated->blocks);
      checksum =
          adler32_combine(checksum, deflated->checksum, static_cast<z_off_t>(deflated->plain_size));
      continue;
    }
    checksum = adler32_z(checksum, plain->begin(), plain->size());
    for (size_t start = 0; start < plain->size(); start += kMostStored) {
      const size_t size = std::min(plain->size() - start, kMostStored);
      slices.push_back(StoredBlockHeader(size, /*is_last=*/false));
      slices.push_back(plain->sub(start, start + size));
    }
  }
  slices.push_back(StoredBlockHeader(0, /*is_last=*/true));
  std::array<uint8_t, 4> trailer{};
  for (size_t i = 0; i < trailer.size(); ++i)
    trailer[i] = static_cast<uint8_t>(checksum >> (24 - 8 * i));
  slices.push_back(ToSlice(trailer));
  return {slices.data(), slices.size()};
}

}  // namespace gcs::rpc
