#include "case/sizing.hpp"

#include <fmt/core.h>

#include <cmath>

#include "case/policy.hpp"
#include "support/text.hpp"

namespace pagefall {
namespace {

/// Far beyond what a workload takes, which it then says, and still within an `Index`.
constexpr double most_size_bytes = 0x1p62;

}  // namespace

std::optional<Index> requested_bytes(const Problem& problem, Index gpu_memory_bytes) {
  if (!problem.size.fraction) return problem.size.bytes;
  return Index(std::min(*problem.size.fraction * double(gpu_memory_bytes), most_size_bytes));
}

Instance instance_of(const Problem& problem, const SizeBasis& basis) {
  const WorkloadEntry& entry = find_workload(problem.workload);
  InstanceRequest sized{.set = problem.set,
                        .tuned = problem.variant == Variant::tuned,
                        .seed = problem.seed,
                        .blocks = problem.blocks,
                        .threads = problem.threads};
  const Index usual_bytes = runs_on_host(basis.device) ? entry.info.host_bytes : sized.size_bytes;
  sized.size_bytes = requested_bytes(problem, basis.gpu_memory_bytes).value_or(usual_bytes);
  Instance instance = make_instance(entry, sized);
  if (problem.scaling == Scaling::strong || basis.gpus == 1) return instance;

  if (instance.dimension.empty())
    throw Unsupported("weak scaling needs a size that can grow, and these parameters fix it");
  if (sized.set.erase(instance.dimension) > 0) sized.size_bytes = instance.footprint_bytes();
  sized.size_bytes = Index(std::min(double(sized.size_bytes) * basis.gpus, most_size_bytes));
  return make_instance(entry, sized);
}

RatioBasis::RatioBasis(const Instance& instance, Scaling scaling, int gpus) {
  for (const BufferInfo& buffer : instance.buffers)
    blocks_ += double(ceil_div(buffer.bytes(), block_bytes));
  if (scaling == Scaling::weak) blocks_ /= gpus;
}

RatioBasis::RatioBasis(Index footprint_bytes)
    : blocks_(double(ceil_div(footprint_bytes, block_bytes))) {}

Index RatioBasis::room_bytes(double ratio) const {
  // So that 11 / 1.1 is 10, whichever way the division rounds.
  return std::max<Index>(1, Index(std::ceil(blocks_ / (1 + ratio) - 1e-9))) * block_bytes;
}

double RatioBasis::ratio_in(Index room_bytes) const {
  return blocks_ / double(std::max<Index>(room_bytes / block_bytes, 1)) - 1;
}

Index page_table_bytes(Index paged_bytes, bool small_pages, double ratio) {
  // A block's table of 64 KiB pages, its table of 4 KiB pages, and its directory entry. These sizes
  // come from the driver's source, and have not been measured.
  constexpr double big = 256, small = 4096, entry = 16;
  const double each = big + entry + (small_pages || ratio == 0 ? small : 0);
  const double blocks = double(ceil_div(paged_bytes, block_bytes)) * each / block_bytes;
  return Index(ratio == 0 ? std::ceil(blocks) : std::round(blocks)) * block_bytes;
}

void require_room(Index room_bytes, Index free_bytes) {
  if (room_bytes <= free_bytes) return;
  throw Unsupported(fmt::format("the ratio needs {} of room, but the GPU has only {} free",
                                bytes_text(double(room_bytes)), bytes_text(double(free_bytes))));
}

void require_fit(int gpu, Index bytes, Index room_bytes) {
  if (bytes <= room_bytes) return;
  throw OutOfMemory(fmt::format("the case needs {} of device memory on GPU {}, and the room is {}",
                                bytes_text(double(bytes)), gpu, bytes_text(double(room_bytes))));
}

}  // namespace pagefall
