#include "device/cuda/partitions.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include "device/cuda/fitted_range.hpp"
#include "pagefall/errors.hpp"

namespace pagefall {

#if CUDART_VERSION >= 12050

namespace {

void* driver_entry(const char* name) {
  void* address = driver_function(name);
  if (address == nullptr)
    throw Unsupported(fmt::format("partitions need a driver for CUDA 12.5: this lacks {}", name));
  return address;
}

void require_success(const char* name, CUresult result) {
  if (result != CUDA_SUCCESS)
    throw Unsupported(fmt::format("cannot partition the GPU: {} gave error {}", name, int(result)));
}

#define PAGEFALL_CALL_DRIVER(function, ...) \
  require_success(#function, PAGEFALL_DRIVER_CALL(driver_entry, function, __VA_ARGS__))

/// The driver rounds a size up and keeps SMs of one cluster together, so the largest size that
/// gives enough sets has to be searched for.
std::vector<CUdevResource> split_sms(CUdevice card, unsigned count) {
  CUdevResource all{};
  PAGEFALL_CALL_DRIVER(cuDeviceGetDevResource, card, &all, CU_DEV_RESOURCE_TYPE_SM);
  std::vector<CUdevResource> sets(std::min(count, all.sm.smCount));
  for (unsigned size = all.sm.smCount / count; size > 0; --size) {
    unsigned made = count;
    CUdevResource rest{};
    const CUresult result = PAGEFALL_DRIVER_CALL(driver_entry, cuDevSmResourceSplitByCount,
                                                 sets.data(), &made, &all, &rest, 0U, size);
    if (result == CUDA_SUCCESS && made == count) return sets;
  }
  throw Unsupported(
      fmt::format("the GPU's {} SMs cannot be split into {} partitions", all.sm.smCount, count));
}

}  // namespace

Partitions::Partitions(int ordinal, int count) {
  check_cuda(cudaSetDevice(ordinal), "use the GPU");  // Unlike select_card, opens the context.
  CUdevice card = 0;
  PAGEFALL_CALL_DRIVER(cuDeviceGet, &card, ordinal);
  const auto destroy =
      reinterpret_cast<decltype(&cuGreenCtxDestroy)>(driver_entry("cuGreenCtxDestroy"));
  for (CUdevResource& set : split_sms(card, count)) {
    CUdevResourceDesc description = nullptr;
    PAGEFALL_CALL_DRIVER(cuDevResourceGenerateDesc, &description, &set, 1U);
    CUgreenCtx context = nullptr;
    PAGEFALL_CALL_DRIVER(cuGreenCtxCreate, &context, description, card,
                         unsigned{CU_GREEN_CTX_DEFAULT_STREAM});
    contexts_.emplace_back(context, destroy);
    sms_each_ = static_cast<int>(set.sm.smCount);
  }
}

std::vector<Lanes> Partitions::make_lanes() const {
  std::vector<Lanes> lanes(contexts_.size());
  // Streams take the card's few hardware queues in turn. Compute lanes go first, so that no two of
  // them share one.
  for (int lane = 0; lane < Queue::lanes; ++lane) {
    for (std::size_t i = 0; i < contexts_.size(); ++i) {
      CUstream stream = nullptr;
      PAGEFALL_CALL_DRIVER(cuGreenCtxStreamCreate, &stream, contexts_[i].get(),
                           unsigned{CU_STREAM_NON_BLOCKING}, 0);
      lanes[i][lane].reset(stream);
    }
  }
  return lanes;
}

#undef PAGEFALL_CALL_DRIVER

#else

Partitions::Partitions(int, int) { throw Unsupported("partitions need a build with CUDA 12.5"); }
std::vector<Lanes> Partitions::make_lanes() const { return {}; }

#endif

}  // namespace pagefall
