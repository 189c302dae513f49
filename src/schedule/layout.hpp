// Where each buffer lives on a rank: what its policy means in windows, kinds of memory and bytes.
#pragma once

#include "case/case.hpp"
#include "case/fitting.hpp"
#include "case/policy.hpp"
#include "schedule/rehearsal.hpp"

namespace pagefall {

/// One buffer on one rank. Its windows hold all that the rehearsal touched, and have no memory yet.
struct BufferLayout {
  BufferInfo info;
  BufferPolicy policy;
  BufferUse use;   ///< By this rank's GPUs.
  Region touched;  ///< By any of them.
  /// The host's window: the buffer itself, or the mirror that private windows are copied from and
  /// to.
  Window host;
  Memory host_memory = Memory::managed;
  /// Each GPU's private window; none if the GPUs work in the host's window together.
  std::vector<Window> on_gpus;
  Memory gpu_memory = Memory::device;
  /// Under `fit`, once the room is known: for each GPU, which blocks of its window it holds.
  std::vector<BlockPlaces> places;

  bool shared() const { return on_gpus.empty(); }
  /// The bytes of `host` from the first cell of a box to its last, in whole 2 MiB blocks.
  Range span_of(const Box& box) const;
};

/// By buffer.
using Layout = std::vector<BufferLayout>;

/// The layout of the team's own rank, whose GPUs the rehearsal must describe.
Layout lay_out(const Instance& instance, const Policy& policy, const Rehearsal& rehearsal,
               const Team& team);

/// Whether any buffer is managed or system memory, and whether any is used in slices.
bool pages(const Layout& layout);
bool has_slices(const Layout& layout);

/// `page_table_bytes` for what a rank's GPUs may map. Buffers under `dev` and `stream` count only
/// where none is paged, as paged data would take what their tables leave.
Index page_table_bytes(const Layout& layout, double ratio);

/// Enough for a 16-byte access to cells of any size.
inline constexpr Index aligned_cells = 16;

/// A window of `box` whose rows are aligned as they would be in the whole buffer, or better.
/// They are never longer than the buffer's, so that what fits a room whole fits it as a window.
Window aligned_window(const BufferInfo& info, Box box);

/// The memory that a rank's buffers take at most at one time.
struct BufferNeeds {
  Index host_bytes = 0;             ///< Device memory counts where the host stands in for GPUs.
  std::vector<Index> device_bytes;  ///< Per GPU: its private windows, in whole 2 MiB blocks.
};

BufferNeeds needs_of(const Layout& layout, const Case& request, int gpus);

}  // namespace pagefall
