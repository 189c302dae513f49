// Cutting a part into slices whose windows fit a budget, so that few bytes cross the link twice.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "schedule/slice_windows.hpp"

namespace pagefall {

/// A part cut into slices of one shape. Every slice fits the slots of each window.
struct Slicing {
  Box blocks;
  Shape slice;  ///< In blocks.
  bool cols_outermost = false;
  /// Above 1, so many rows of slices go through the columns together, there and back in turn. What
  /// depends on the row alone then stays for the whole band, and still arrives piece by piece.
  Index band = 1;
  int depth = 1;  ///< How many slices may be under way.
  struct Slots {
    Index bytes = 0;
    int count = 0;  ///< 0 leaves a paged buffer to the driver.
  };
  std::vector<Slots> slots;  ///< By window: the memory that it takes turns in.

  Index count() const;
  /// The blocks of the i-th slice to run.
  Box at(Index i) const;
  /// Of all slots, and of those in device memory: prefetched buffers have theirs in place.
  Index bytes() const;
  Index streamed_bytes(const Layout& layout, std::span<const int> buffers) const;
};

/// Where the cells of a window are while a part runs.
enum class Stay {
  passing,     ///< Some or all of them go through slots.
  travelling,  ///< All are kept on the GPU, but they arrive there or leave it during this part.
  resting,     ///< All are kept, or the buffer is not sliced.
};

/// What one GPU gives to slices.
struct SlicingLimits {
  Index budget_bytes = 0;
  int depth = 3;
  /// The same in bands, where the operand for a whole column of slices has to set out earlier.
  int band_depth = 4;
  /// What a slice's calls cost, as bytes that the link moves in the same time (about 40 us).
  Index slice_cost_bytes = 2 << 20;
  /// Whether the room that slots leave is of use for keeping cells.
  bool spares_room = false;
};

/// Slices get one in this many of the bytes that a GPU's private windows leave of its room.
int slicing_divisor(const Layout& layout);

/// The smallest slice of a part.
class LeastSlice {
 public:
  LeastSlice(const WindowedLaunch& windowed, const Slicing& least, const Layout& layout);
  /// Searches for it. It looks at a few slices of each shape, so others may need more.
  static LeastSlice of(const Launch& launch, const Box& blocks, const Layout& layout);

  /// Throws OutOfMemory, naming the buffer, if it must fit `budget_bytes` and does not. Managed
  /// memory need not, for it pages what cannot be prefetched.
  void require_fit(Index budget_bytes) const;

 private:
  std::string kernel_, buffer_;
  Index buffer_bytes_, bytes_;
};

/// Chooses slicings. A part that is much like a recent one is cut like that one, without a search.
class Slicer {
 public:
  /// `layout` must outlive this.
  explicit Slicer(const Layout& layout) : layout_(layout) {}

  /// The cheapest slicing within the budget. If there is none, the one that needs least. `stays`
  /// are by window; without them, all sliced buffers are passing.
  Slicing slicing_of(const WindowedLaunch& windowed, const Box& blocks, const SlicingLimits& limits,
                     std::vector<Stay> stays = {});

 private:
  struct Precedent {
    Slicing slicing;
    SlicingLimits limits;
    std::vector<Stay> stays;
    std::vector<Index> whole_bytes;  ///< By window, if the part were one slice.
  };

  const Layout& layout_;
  std::map<const KernelType*, std::deque<Precedent>> precedents_;
};

}  // namespace pagefall
