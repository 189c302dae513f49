#include "model/assumptions.hpp"

#include <algorithm>
#include <cstdlib>

#include "pagefall/errors.hpp"
#include "support/quantities.hpp"
#include "support/text.hpp"

namespace pagefall::model {

double patience_from_environment() {
  const char* text = std::getenv("PAGEFALL_MODEL_EFFORT");
  if (text == nullptr || *text == '\0') return 1;
  if (lower_case(text) == "exact") return std::numeric_limits<double>::infinity();
  const std::optional<double> factor = as_number(text);
  if (factor && *factor > 0) return *factor;
  throw BadInput("PAGEFALL_MODEL_EFFORT must be a number above 0 or 'exact', not " +
                 in_quotes(text));
}

// The hardware fetches 32 bytes at a time. The line of 128 is fitted to the times of mvt at ratios
// 0.3 and 0.5 in SUV (MICRO 2024): it is a thrashing thread's progress each time its page returns.
Drift::Drift(const Machine& machine, Lean lean)
    : excess(lean == Lean::low    ? std::max(0.75, machine.warp_drift)
             : lean == Lean::high ? 0
                                  : machine.warp_drift),
      visit_bytes(lean == Lean::high ? 32 : 128) {}

ByCorner<Slowness> slownesses(const Machine& machine, bool has_baseline) {
  // Even a measured constant is used in ways that its probe did not try.
  const auto doubt = [&](const char* key, double measured, double guessed) {
    return machine.knows(key) ? measured : guessed;
  };
  Slowness most{.compute = has_baseline ? 1.03 : 1.75,
                .service = doubt("gpu_fault_seconds", 1.3, 1.6),
                .link = doubt("link_bytes_per_second", 1.1, 1.2),
                .remote = doubt("remote_bytes_per_second", 1.25, 1.35),
                .request = doubt("remote_page_seconds", 1.5, 3)};
  if (machine.access_counters) most.link *= 2;  // Their moves are a rough guess.
  ByCorner<Slowness> all;
  for (int corner = 0; corner < corners; ++corner) {
    const auto factor = [&](int kind, double slow) {
      return (corner & kind) != 0 ? slow : 1 / slow;
    };
    all[corner] = {factor(slow_compute, most.compute), factor(slow_paging, most.service),
                   factor(slow_paging, most.link), factor(slow_remote, most.remote),
                   factor(slow_remote, most.request)};
  }
  return all;
}

}  // namespace pagefall::model
