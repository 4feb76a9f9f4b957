#include "cli/output/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "base/async/event_loop.h"

namespace gcs::cli {
namespace {

constexpr absl::Duration kShowEvery = absl::Milliseconds(100);
constexpr size_t kBarWidth = 20;

std::string Size(double bytes) {
  constexpr const char* kUnits[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(kUnits); ++unit) bytes /= 1024;
  return absl::StrFormat("%.*f %s", unit == 0 ? 0 : 1, bytes, kUnits[unit]);
}

size_t TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0), start_(MonotonicNow()) {}

ProgressBar::~ProgressBar() {
  if (shown_at_ >= start_) std::cerr << '\n';
}

void ProgressBar::Show(const blob::Amount& done, const blob::Amount& total) {
  const absl::Duration now = MonotonicNow();
  if (!is_terminal_ || (now < shown_at_ + kShowEvery && done.objects < total.objects)) return;
  shown_at_ = now;
  const uint64_t percent = std::min<uint64_t>(
      100, 100 * (done.bytes + done.objects) / std::max<uint64_t>(1, total.bytes + total.objects));
  const auto bytes = static_cast<double>(done.bytes);
  const std::string line = absl::StrFormat(
      "[%-*s] %3d%%  %s of %s  %d of %d  %s/s", kBarWidth,
      std::string(percent * kBarWidth / 100, '#'), percent, Size(bytes),
      Size(static_cast<double>(total.bytes)), done.objects, total.objects,
      Size(bytes / absl::ToDoubleSeconds(std::max(now - start_, absl::Milliseconds(1)))));
  std::cerr << '\r' << line.substr(0, TerminalWidth() - 1) << "\x1b[K";
}

}  // namespace gcs::cli
