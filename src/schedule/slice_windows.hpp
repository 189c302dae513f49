// The windows through which a slice's kernel sees its buffers. A view finds a cell by an origin and
// two pitches, so a window is one box; a buffer gets several by being named through several views.
#pragma once

#include "schedule/layout.hpp"

namespace pagefall {

/// A launch whose views, and so whose touches, carry the numbers of windows. Window i belongs to
/// buffer i, and those beyond the last buffer to further views of streamed buffers.
struct WindowedLaunch {
  Launch launch;
  std::vector<int> buffers;  ///< By window.
};

/// If the kernel allows it, gives each view of a streamed buffer its own window, so that a row and
/// a column need not lie in one box. Views stay together where `blocks` change through one a cell
/// that the other touches.
WindowedLaunch separate_views(const Launch& launch, const Box& blocks, const Layout& layout);

/// By buffer, or by window: the bounds of what `touches` touch.
std::vector<Box> bounds_by_buffer(const Touches& touches, std::size_t buffers);

/// The shape of a slot for what `touches` touch in one window. Around a diagonal its rows overlap
/// in memory, in such a way that no two touched cells do.
Window slot_window(const BufferInfo& info, const Touches& touches, int window);

/// The whole blocks of a paged buffer that lie under its touches, as bytes of its host window.
Region bytes_under(const BufferLayout& buffer, const Touches& touches, int window);

}  // namespace pagefall
