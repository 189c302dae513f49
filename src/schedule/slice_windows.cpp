#include "schedule/slice_windows.hpp"

#include <limits>
#include <numeric>

namespace pagefall {
namespace {

/// The views of streamed buffers that `blocks` name, each once. They are members of `launch`.
std::vector<RawView*> streamed_views(Launch& launch, const Box& blocks, const Layout& layout) {
  std::vector<Window> whole;
  whole.reserve(layout.size());
  for (const BufferLayout& buffer : layout) whole.push_back({.box = buffer.info.shape});
  launch.bound(blocks, whole);  // Throws if the footprint names a copy of a view.

  Touches touches;
  launch.footprint(touches, blocks);
  std::vector<RawView*> views;
  for (const RawView* view : touches.views)
    if (layout[view->buffer].policy.storage == Storage::stream &&
        std::ranges::find(views, view) == views.end())
      views.push_back(const_cast<RawView*>(view));
  return views;
}

bool must_share_memory(const Touch& a, const Touch& b) {
  if (!a.changes() && !b.changes()) return false;
  const Box common = a.bounds() & b.bounds();
  return !common.empty() && !(Region::of(a, common) & Region::of(b, common)).empty();
}

/// The pitch of a slanted band that holds the window's touches, if they repeat along a diagonal.
std::optional<Index> slanted_pitch(const Touches& touches, int window) {
  const auto diagonal = std::ranges::find_if(touches.list, [&](const Touch& touch) {
    return touch.buffer == window && touch.repeat.stride.row != 0 && touch.repeat.stride.col != 0;
  });
  if (diagonal == touches.list.end()) return {};
  const Point stride = diagonal->repeat.stride;
  const Index rows = std::abs(stride.row), cols = stride.row > 0 ? stride.col : -stride.col;
  // A cell's distance from the diagonal, in columns, times `rows`.
  Index least = std::numeric_limits<Index>::max(), most = std::numeric_limits<Index>::min();
  for (const Touch& touch : touches.list) {
    if (touch.buffer != window) continue;
    for (const Box& box : {touch.box, touch.at(touch.repeat.count - 1)}) {
      for (const Index row : {box.rows.begin, box.rows.end - 1}) {
        least = std::min(least, box.cols.begin * rows - row * cols);
        most = std::max(most, (box.cols.end - 1) * rows - row * cols);
      }
    }
  }
  // The band's width, and what it drifts from one row to the next.
  return (most - least + std::abs(cols)) / rows + 1;
}

}  // namespace

WindowedLaunch separate_views(const Launch& launch, const Box& blocks, const Layout& layout) {
  const int buffers = int(layout.size());
  WindowedLaunch windowed{launch, std::vector<int>(buffers)};
  std::iota(windowed.buffers.begin(), windowed.buffers.end(), 0);
  if (!launch.type().has_separate_views()) return windowed;
  const std::vector<RawView*> views = streamed_views(windowed.launch, blocks, layout);

  // With a number of its own for each view, a touch tells which view it came through.
  std::vector<int> buffer_of, group_of;
  for (int i = 0; RawView * view : views) {
    buffer_of.push_back(std::exchange(view->buffer, buffers + i));
    group_of.push_back(i++);
  }
  Touches touches;
  windowed.launch.footprint(touches, blocks);
  std::erase_if(touches.list, [&](const Touch& touch) { return touch.buffer < buffers; });
  for (const Touch& a : touches.list) {
    for (const Touch& b : touches.list) {
      const int i = a.buffer - buffers, j = b.buffer - buffers;
      const int earlier = group_of[i], later = group_of[j];
      if (earlier < later && buffer_of[i] == buffer_of[j] && must_share_memory(a, b))
        std::ranges::replace(group_of, later, earlier);
    }
  }

  for (int i = 0; i < std::ssize(views); ++i) {
    if (group_of[i] != i) {
      views[i]->buffer = views[group_of[i]]->buffer;
    } else if (std::ranges::find(buffer_of, buffer_of[i]) == buffer_of.begin() + i) {
      views[i]->buffer = buffer_of[i];
    } else {
      views[i]->buffer = int(windowed.buffers.size());
      windowed.buffers.push_back(buffer_of[i]);
    }
  }
  return windowed;
}

std::vector<Box> bounds_by_buffer(const Touches& touches, std::size_t buffers) {
  std::vector<Box> bounds(buffers);
  for (const Touch& touch : touches.list)
    bounds[touch.buffer] = hull(bounds[touch.buffer], touch.bounds());
  return bounds;
}

Window slot_window(const BufferInfo& info, const Touches& touches, int window) {
  Box bounds;
  for (const Touch& touch : touches.list)
    if (touch.buffer == window) bounds = hull(bounds, touch.bounds());
  Window slot = aligned_window(info, bounds);
  if (bounds.planes.size() != 1) return slot;
  if (const auto pitch = slanted_pitch(touches, window))
    slot.row_pitch = std::min(slot.row_pitch, round_up(*pitch, aligned_cells));
  return slot;
}

Region bytes_under(const BufferLayout& buffer, const Touches& touches, int window) {
  Region bytes;
  for (const Touch& touch : touches.list)
    if (touch.buffer == window) bytes |= Region(buffer.span_of(touch.bounds()));
  return bytes;
}

}  // namespace pagefall
