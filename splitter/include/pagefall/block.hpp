// A thread block, as a kernel's body sees it. A body is a sequence of phases: on a GPU the calling
// thread does its own share of each; on the host each is a loop over the block's threads.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

#include "pagefall/view.hpp"

namespace pagefall {

struct Thread {
  Index plane, row, col;  ///< The tile's first cell plus (z, y, x): this thread's own cell.
  int z, y, x;
  int id;  ///< Counts through x first.

  PAGEFALL_KERNEL Point cell() const { return {plane, row, col}; }
};

/// Which blocks one launch runs. CUDA's block (0, 0, 0) is the grid's block `first`.
struct Placement {
  Point first;
  Shape tile;
  Box cells;
  bool async = false;  ///< What `Block::async` says on the host, so that both paths can be checked.
};

template <class T>
class PerThread;

#ifdef PAGEFALL_OFFLOAD
/// The tag gives everything that takes a block, lambdas within it too, a symbol of its own.
class [[gnu::abi_tag("offload")]] Block;
#endif

class Block {
 public:
  PAGEFALL_KERNEL Block(const Placement& placement, Point offset, Shape threads, bool async,
                        void* extra_shared)
      : placement_(placement),
        index_(placement.first.plane + offset.plane, placement.first.row + offset.row,
               placement.first.col + offset.col),
        threads_(threads),
        async_(async),
        extra_shared_(extra_shared) {}

  PAGEFALL_KERNEL Point index() const { return index_; }
  /// The first cell of the tile, which a shrunken grid may no longer include.
  PAGEFALL_KERNEL Point origin() const {
    const Shape& tile = placement_.tile;
    return {index_.plane * tile.planes, index_.row * tile.rows, index_.col * tile.cols};
  }
  /// The cells of the tile that lie in the grid.
  PAGEFALL_KERNEL Box box() const {
    return Box(placement_.tile).shifted(origin()) & placement_.cells;
  }
  PAGEFALL_KERNEL int size() const {
    return int(threads_.planes) * int(threads_.rows) * int(threads_.cols);
  }
  /// Whether `stage` copies asynchronously. It is a constant in GPU code.
  PAGEFALL_KERNEL bool async() const { return async_; }
  template <class T>
  PAGEFALL_KERNEL T* extra_shared() const {
    return static_cast<T*>(extra_shared_);
  }

  /// Runs `phase(Thread)` for every thread. Phases do not nest. Code between phases must be the
  /// same for all threads, and must not write to buffers or shared memory.
  template <class F>
  PAGEFALL_KERNEL void threads(F phase) const {
#ifdef __CUDA_ARCH__
    phase(thread(threadIdx.z, threadIdx.y, threadIdx.x));
#elif defined(PAGEFALL_OFFLOAD)
    const int count = size();
#pragma omp parallel for simd
    for (int id = 0; id < count; ++id) run_lane(phase, id);
#else
    for (int z = 0; z < threads_.planes; ++z)
      for (int y = 0; y < threads_.rows; ++y)
        for (int x = 0; x < threads_.cols; ++x) phase(thread(z, y, x));
#endif
  }

  /// As `threads`, for those whose own cell lies in the grid.
  template <class F>
  PAGEFALL_KERNEL void cells(F phase) const {
    threads([&](Thread t) {
      const Box& grid = placement_.cells;
      const bool in_cols = grid.cols.contains(t.col), in_rows = grid.rows.contains(t.row),
                 in_planes = grid.planes.contains(t.plane);
      if (in_cols && in_rows && in_planes) phase(t);
    });
  }

  /// Between phases: waits for all threads, and for all that they staged.
  PAGEFALL_KERNEL void sync() const {
#ifdef __CUDA_ARCH__
#if __CUDA_ARCH__ >= 800
    if (async_) asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
#endif
  }

  /// Between phases: each 32 threads wait for each other, but not for what they staged.
  PAGEFALL_KERNEL void sync_warps() const {
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
  }

  /// Within a phase: copies N cells to shared memory, where they are after the next `sync`.
  /// Only copies of 4, 8 or 16 bytes can be asynchronous. Both addresses must be aligned to that.
  template <int N = 1, class T>
  PAGEFALL_KERNEL void stage(std::remove_const_t<T>* shared, const View<T>& view, Point at) const {
    using Cells =
        std::conditional_t<N == 1, std::remove_const_t<T>, Pack<std::remove_const_t<T>, N>>;
    const T* from = view.address(at, N, Access::read);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Cells) == 4 || sizeof(Cells) == 8 || sizeof(Cells) == 16) {
      if (async_) {
        const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
        if constexpr (sizeof(Cells) == 16) {  // Only whole sectors can bypass L1.
          asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from));
        } else {
          asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from),
                       "n"(sizeof(Cells)));
        }
        return;
      }
    }
#endif
    *reinterpret_cast<Cells*>(shared) = *reinterpret_cast<const Cells*>(from);
  }

  /// Between phases: within each 32 threads, lane `i` takes the value that lane `source(i) % 32`
  /// had. The block's size must be a multiple of 32, and the size of T a multiple of 4.
  template <class T, class Source>
  PAGEFALL_KERNEL void shuffle(PerThread<T>& values, Source source) const {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(int) == 0);
#ifdef __CUDA_ARCH__
    const int from = source(thread(threadIdx.z, threadIdx.y, threadIdx.x).id & 31);
    int words[sizeof(T) / sizeof(int)];
    std::memcpy(words, &values[0], sizeof(T));
    PAGEFALL_UNROLL
    for (int& word : words) word = __shfl_sync(~0U, word, from);
    std::memcpy(&values[0], words, sizeof(T));
#else
    for (int warp = 0; warp < size(); warp += 32) {
      T before[32];
      for (int lane = 0; lane < 32; ++lane) before[lane] = values[warp + lane];
      for (int lane = 0; lane < 32; ++lane) values[warp + lane] = before[source(lane) & 31];
    }
#endif
  }

  /// Between phases: the first 32 threads run `body(Block)` as a block of their own, while the
  /// others go on. It may `shuffle` but not `sync`. A row of threads must be at least 32 long.
  template <class F>
  PAGEFALL_KERNEL void first_warp(F body) const {
    Block warp = *this;
    warp.threads_ = Shape(32);
#ifdef __CUDA_ARCH__
    if (thread(threadIdx.z, threadIdx.y, threadIdx.x).id >= 32) return;
#endif
    body(warp);
  }

  /// Between phases: combines the values of each 32 threads, and gives all 32 the result.
  /// The block's size must be a multiple of 32.
  template <class T>
  PAGEFALL_KERNEL void reduce_warps(PerThread<T>& values, Op op = Op::sum) const {
#ifdef __CUDA_ARCH__
    T& mine = values[0];
    PAGEFALL_UNROLL
    for (int lanes = 16; lanes > 0; lanes /= 2)
      mine = combine(op, mine, T(__shfl_xor_sync(~0U, mine, lanes)));
#else
    for (int warp = 0; warp < size(); warp += 32) {
      for (int lanes = 16; lanes > 0; lanes /= 2)
        for (int i = warp; i < warp + lanes; ++i)
          values[i] = combine(op, values[i], values[i + lanes]);
      for (int i = warp + 1; i < warp + 32; ++i) values[i] = values[warp];
    }
#endif
  }

  /// Between phases: combines the values of all threads in a fixed order, using them up.
  /// The block's size must be a multiple of 32.
  template <class T>
  PAGEFALL_KERNEL T reduce(PerThread<T>& values, Op op = Op::sum) const {
    reduce_warps(values, op);
#ifdef __CUDA_ARCH__
    __shared__ T warps[32];
    const int id = thread(threadIdx.z, threadIdx.y, threadIdx.x).id;
    __syncthreads();
    if (id % 32 == 0) warps[id / 32] = values[0];
    __syncthreads();
    const auto of_warp = [&](int warp) { return warps[warp]; };
#else
    const auto of_warp = [&](int warp) { return values[warp * 32]; };
#endif
    T result = of_warp(0);
    for (int warp = 1; warp < size() / 32; ++warp) result = combine(op, result, of_warp(warp));
    return result;
  }

 private:
  PAGEFALL_KERNEL Thread thread(int z, int y, int x) const {
    const Point first = origin();
    const int id = (z * int(threads_.rows) + y) * int(threads_.cols) + x;
    return {first.plane + z, first.row + y, first.col + x, z, y, x, id};
  }

#ifdef PAGEFALL_OFFLOAD
  /// Only a real call is sure to give each lane a stack of its own for the phase's variables.
  template <class F>
  [[gnu::noinline, gnu::flatten]] void run_lane(const F& phase, int id) const {
    const int rows = int(threads_.rows), cols = int(threads_.cols);
    phase(thread(id / cols / rows, id / cols % rows, id % cols));
  }
#endif

  const Placement& placement_;
  Point index_;
  Shape threads_;
  bool async_;
  void* extra_shared_;
};

/// A variable that each thread keeps from phase to phase, starting as zero: registers on a GPU.
template <class T>
class PerThread {
 public:
#ifdef __CUDA_ARCH__
  PAGEFALL_KERNEL explicit PerThread(const Block&) {}
  PAGEFALL_KERNEL T& operator[](int) { return value_; }
#else
  explicit PerThread(const Block& block) : values_(new T[block.size()]{}) {}
  T& operator[](int id) { return values_[id]; }
#endif
  PAGEFALL_KERNEL T& operator[](const Thread& t) { return (*this)[t.id]; }

 private:
#ifdef __CUDA_ARCH__
  T value_{};
#else
  std::unique_ptr<T[]> values_;
#endif
};

}  // namespace pagefall
