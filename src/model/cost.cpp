#include "model/cost.hpp"

namespace pagefall::model {
namespace {

// Both are fitted to kernels in pinned memory on an H100, whose times are in benchmarks/h100.
/// How many times longer a load waits for the host's memory than for the GPU's.
constexpr double remote_latency_factor = 4;
/// Reads send their requests the way that writes go, so the lesser of the two is not quite hidden.
constexpr double share_of_lesser_direction = 1.0 / 3;

}  // namespace

Cost Cost::of_loads(const Machine& machine, const Tally& tally, int processor, double share) {
  const auto load = [&](Load kind) { return tally.load(processor, kind) * share; };
  const double read = load(Load::host_read_bytes), written = load(Load::host_written_bytes);
  Cost cost{
      .service = load(Load::service_seconds),
      .copying = load(Load::paging_seconds) - load(Load::service_seconds),
      .remote = (std::max(read, written) + share_of_lesser_direction * std::min(read, written)) /
                machine.remote_bytes_per_second,
      .requests = load(Load::request_seconds)};
  if (machine.peer_bytes_per_second > 0)
    cost.remote += load(Load::peer_accessed_bytes) / machine.peer_bytes_per_second;
  return cost;
}

double Cost::seconds(const Slowness& slowness) const {
  const double computing = compute.seconds * slowness.compute;
  const double waiting =
      compute.waiting_seconds * slowness.compute * remote_share * remote_latency_factor;
  const double remotely =
      std::max({remote * slowness.remote, requests * slowness.request, waiting});
  // Remote accesses overlap the computing that waits for them, and nothing else.
  return fixed + computing + std::max(0.0, remotely - computing * remote_share) +
         service * slowness.service + copying * slowness.link;
}

void Strain::add(const Strain& other) {
  for (std::size_t kind = 0; kind < busy_seconds.size(); ++kind)
    for (int corner = 0; corner <= corners; ++corner)
      busy_seconds[kind][corner] += other.busy_seconds[kind][corner];
  elapsed_seconds += other.elapsed_seconds;
  compute_seconds += other.compute_seconds;
  effort += other.effort;
  fullness = std::max(fullness, other.fullness);
  overfull |= other.overfull;
}

double Strain::factor(int corner) const {
  const auto ends = [&](int at) {
    const auto& [kernels, inward, outward] = busy_seconds;
    return std::pair{std::max({kernels[at], inward[at], outward[at]}),
                     kernels[at] + inward[at] + outward[at]};
  };
  const auto [longest, sum] = ends(corners);
  if (sum <= 0) return 1;
  const double overlap =
      sum > longest ? std::clamp((sum - elapsed_seconds) / (sum - longest), 0.0, 1.0) : 0;
  const auto blend = [&](std::pair<double, double> times) {
    return overlap * times.first + (1 - overlap) * times.second;
  };
  return blend(ends(corner)) / blend(ends(corners));
}

}  // namespace pagefall::model
