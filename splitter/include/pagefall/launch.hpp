// A kernel with its type erased, so that the splitter, the devices and the model can handle any.
//
// A kernel is a trivially copyable struct of views and values, with
//   Grid grid() const;
//   void footprint(Touches&, Box cells) const;
//   PAGEFALL_KERNEL void operator()(Block) const;
// and, where it needs them,
//   Index steps() const;                 the length of its main loop; `footprint` then takes a
//                                        third argument, a Range of those steps
//   struct Shared {...};                 its shared memory; `operator()` then takes a `Shared&` too
//   static constexpr bool stages = true; it calls `Block::stage`, and gets an asynchronous build
//   static constexpr int max_threads, min_blocks;   its launch bounds
//   static constexpr bool separate_views = true;    it reaches each cell through the view that
//                                        declared it, so views of one buffer may lie apart
//
// In place of `operator()`, a kernel that runs on GPUs only may name an ordinary function:
//   static constexpr auto global = f;    a `__global__` function
//   auto arguments(Point first) const;   a tuple of its arguments, where CUDA's block (0, 0, 0) is
//                                        the grid's block `first`
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <typeinfo>
#include <vector>

#include "pagefall/block.hpp"
#include "pagefall/footprint.hpp"
#include "pagefall/grid.hpp"

namespace pagefall {

enum class Staging { direct, async };

struct KernelType {
  const std::type_info* info = nullptr;
  Index shared_bytes = 0;
  bool stages = false;
  void (*footprint)(const void* kernel, Touches&, const Box& cells, Range steps) = nullptr;
  /// Runs one block, with `shared` aligned to 16 bytes. Null if the kernel runs on GPUs only.
  void (*run_block)(const void* kernel, const Placement&, Point offset, Shape threads,
                    void* shared) = nullptr;
  /// The `__global__` function for each `Staging`, taking the kernel and a `Placement`. Null where
  /// the kernel was not compiled by nvcc.
  const void* entries[2] = {};
  /// Set where the entry is an ordinary function: its arguments, until this thread asks again.
  void** (*arguments)(const void* kernel, const Placement&) = nullptr;

  std::string name() const;
  bool has_separate_views() const;
  const void* entry(Staging staging) const { return entries[stages ? int(staging) : 0]; }
};

/// Every kernel type in the process.
std::vector<KernelType*>& kernel_types();

namespace detail {

/// Listed apart, since plug-ins that are already built fix the layout of `KernelType`.
std::vector<const KernelType*>& types_with_separate_views();

template <class K>
concept HasShared = requires { typename K::Shared; };
template <class K>
concept HasSteps = requires(const K& kernel) { kernel.steps(); };
template <class K>
concept Stages = K::stages;
template <class K>
concept SeparatesViews = K::separate_views;
template <class K>
concept HasGlobal = requires { K::global; };

template <class... Parameters>
std::tuple<Parameters...> parameters_of(void (*)(Parameters...));

template <class K>
void** global_arguments(const void* kernel, const Placement& placement) {
  thread_local decltype(parameters_of(K::global)) values;
  thread_local auto addresses = std::apply(
      [](auto&... value) {
        return std::array<void*, sizeof...(value)>{static_cast<void*>(&value)...};
      },
      values);
  values = static_cast<const K*>(kernel)->arguments(placement.first);
  return addresses.data();
}

template <class K>
constexpr Index shared_bytes() {
  if constexpr (HasShared<K>) return round_up(sizeof(typename K::Shared), 16);
  return 0;
}

template <class K>
PAGEFALL_KERNEL void run_block(const K& kernel, const Placement& placement, Point offset,
                               Shape threads, bool async, std::byte* shared) {
  const Block block(placement, offset, threads, async, shared + shared_bytes<K>());
  if constexpr (HasShared<K>) {
    kernel(block, *reinterpret_cast<typename K::Shared*>(shared));
  } else {
    kernel(block);
  }
}

#ifdef __CUDACC__
template <class K>
constexpr int max_threads() {
  if constexpr (requires { K::max_threads; }) return K::max_threads;
  return 1024;
}

template <class K>
constexpr int min_blocks() {
  if constexpr (requires { K::min_blocks; }) return K::min_blocks;
  return 0;
}

// Unless told otherwise, CUDA 12 builds for sm_52, which has no constant parameters.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define PAGEFALL_CONSTANT const
#else
#define PAGEFALL_CONSTANT const __grid_constant__
#endif

template <class K, Staging staging>
__global__ void __launch_bounds__(max_threads<K>(), min_blocks<K>())
    run_blocks(PAGEFALL_CONSTANT K kernel, PAGEFALL_CONSTANT Placement placement) {
  extern __shared__ __align__(16) std::byte shared[];
  run_block(kernel, placement, Point(blockIdx.z, blockIdx.y, blockIdx.x),
            Shape(blockDim.z, blockDim.y, blockDim.x), staging == Staging::async, shared);
}
#undef PAGEFALL_CONSTANT
#endif

template <class K>
struct TypeOf : KernelType {
  TypeOf() : KernelType{&typeid(K), detail::shared_bytes<K>(), Stages<K>} {
    footprint = [](const void* kernel, Touches& touch, const Box& cells, Range steps) {
      if constexpr (HasSteps<K>) {
        static_cast<const K*>(kernel)->footprint(touch, cells, steps);
      } else {
        static_cast<const K*>(kernel)->footprint(touch, cells);
      }
    };
    if constexpr (HasGlobal<K>) {
      entries[0] = reinterpret_cast<const void*>(K::global);
      arguments = global_arguments<K>;
    } else {
      use_body();
    }
    kernel_types().push_back(this);
    if constexpr (SeparatesViews<K>) types_with_separate_views().push_back(this);
  }

  void use_body() {
    run_block = [](const void* kernel, const Placement& placement, Point offset, Shape threads,
                   void* shared) {
      // A local copy cannot alias any buffer, so its members stay in registers.
      const K copy = *static_cast<const K*>(kernel);
      detail::run_block(copy, placement, offset, threads, Stages<K> && placement.async,
                        static_cast<std::byte*>(shared));
    };
#ifdef __CUDACC__
    entries[0] = reinterpret_cast<const void*>(&run_blocks<K, Staging::direct>);
    if constexpr (Stages<K>)
      entries[1] = reinterpret_cast<const void*>(&run_blocks<K, Staging::async>);
#endif
  }
};

template <class K>
inline TypeOf<K> type_of;

}  // namespace detail

/// A kernel's bytes, aligned for any of its members.
using KernelBytes = std::vector<Pack<std::byte, 16>>;

/// One kernel with its arguments, over its whole grid.
class Launch {
 public:
  template <class K>
  explicit Launch(const K& kernel)
      : Launch(detail::type_of<K>, &kernel, sizeof kernel, kernel.grid()) {
    static_assert(std::is_trivially_copyable_v<K> && alignof(K) <= 16);
    if constexpr (detail::HasSteps<K>) steps_ = kernel.steps();
#if __has_builtin(__builtin_clear_padding) && (!defined(__CUDACC__) || __CUDACC_VER_MAJOR__ >= 13)
    __builtin_clear_padding(reinterpret_cast<K*>(kernel_.data()));
#endif
  }

  /// Whether both are the same kernel with the same bytes. Where the compiler cannot clear the
  /// padding between members, it may miss that they are.
  bool equals(const Launch& other) const;

  const KernelType& type() const { return *type_; }
  const Grid& grid() const { return grid_; }
  Index steps() const { return steps_; }
  Index shared_bytes() const { return type_->shared_bytes + grid_.extra_shared_bytes; }
  Placement placement(const Box& blocks) const { return {blocks.first(), grid_.tile, grid_.cells}; }

  /// Adds to `touches` what `blocks` touch during some of the steps, or during all.
  void footprint(Touches& touches, const Box& blocks, Range steps) const;
  void footprint(Touches& touches, const Box& blocks) const {
    footprint(touches, blocks, {0, steps_});
  }
  /// The same for some cells of one block, such as a warp's. It means something only where each
  /// thread has one cell.
  void footprint_of_cells(Touches& touches, const Box& cells, Range steps) const {
    type_->footprint(kernel_.data(), touches, cells, steps);
  }

  /// The kernel's bytes, with each view that `blocks` use bound to `windows[view.buffer]`.
  /// Throws if a window lacks cells of the footprint.
  KernelBytes bound(const Box& blocks, std::span<const Window> windows, bool checked = false) const;

 private:
  Launch(const KernelType& type, const void* kernel, std::size_t bytes, const Grid& grid);

  const KernelType* type_;
  KernelBytes kernel_;
  Grid grid_;
  Index steps_ = 1;
};

}  // namespace pagefall
