#include "run/fill.hpp"

#include <cstring>

#include "run/utility_kernels.hpp"
#include "support/parallel.hpp"

namespace pagefall {
namespace {

/// Cuts a box into boxes of at most `most` cells, in ascending order.
std::vector<Box> chunks_of(const Box& box, Index most) {
  Shape chunk;
  for (const Axis axis : {Axis::cols, Axis::rows, Axis::planes})
    chunk[axis] = std::clamp<Index>(most / chunk.count(), 1, box[axis].size());
  std::vector<Box> chunks;
  for (Index plane = box.planes.begin; plane < box.planes.end; plane += chunk.planes)
    for (Index row = box.rows.begin; row < box.rows.end; row += chunk.rows)
      for (Index col = box.cols.begin; col < box.cols.end; col += chunk.cols)
        chunks.push_back(Box(chunk).shifted({plane, row, col}) & box);
  return chunks;
}

/// Each cell is written by the first GPU that uses it, from values in pinned memory.
void fill_from_gpus(Device& device, const BufferLayout& buffer, const Window& window) {
  constexpr Index chunk_bytes = 16 * block_bytes;
  const Allocation pinned =
      device.allocate(Memory::pinned, 0, std::min(chunk_bytes, window.bytes()), -1);
  Region filled;
  for (int gpu = 0; gpu < int(buffer.use.touched.size()); ++gpu) {
    const Region own = buffer.use.touched[gpu] - filled;
    filled |= own;
    for (const Box& box : own.boxes()) {
      for (const Box& chunk : chunks_of(box, chunk_bytes / window.cell_bytes)) {
        const Window values = Window::dense(pinned.get(), chunk, window.cell_bytes);
        if (device.traits().executes()) fill_window(buffer.info, values, chunk);
        copy_by_kernel(device, {gpu}, window, values, chunk);
        device.finish({gpu});
      }
    }
  }
}

/// Device and pinned memory may still hold the last repetition's results, which would hide a block
/// that never ran. Set bits read as NaN. Paged memory must not be touched yet; see `spoil_outputs`.
void poison(Device& device, int gpu, const Window& window) {
  const Box words = Shape(window.bytes() / 4);
  const std::uint32_t ones = ~0U;
  set_by_kernel(device, {gpu}, Window::dense(window.memory, words, 4), words, &ones);
}

std::byte* start_of(const Walk& walk, int buffer, Range bytes) {
  return static_cast<std::byte*>(walk.memory.on_host()[buffer].memory) + bytes.begin;
}

}  // namespace

void for_each_row_piece(const Window& window, const Region& cells,
                        const std::function<void(Point, Index)>& visit) {
  if (cells.empty()) return;
  const Index block = std::max<Index>(block_bytes / window.cell_bytes, 1);
  const auto offset_of = [&](Point p) { return window.offset_bytes(p) / window.cell_bytes; };
  const Range all{offset_of(cells.bounds().first()), offset_of(cells.bounds().last()) + 1};
  const Index first_block = all.begin / block, rows = window.box.rows.size();
  parallel_for(ceil_div(all.end, block) - first_block, [&](Index i) {
    const Range mine = only(first_block + i).scaled(block) & all;
    Index line = mine.begin / window.row_pitch;
    Index plane = window.box.planes.begin + line / rows, row = window.box.rows.begin + line % rows;
    for (; line * window.row_pitch < mine.end; ++line, ++row) {
      if (row == window.box.rows.end) row = window.box.rows.begin, ++plane;
      const Range cols = mine.shifted(window.box.cols.begin - line * window.row_pitch);
      for (const Box& box : cells.boxes()) {
        const Range piece = cols & box.cols;
        if (box.planes.contains(plane) && box.rows.contains(row) && !piece.empty())
          visit({plane, row, piece.begin}, piece.size());
      }
    }
  });
}

void fill_window(const BufferInfo& info, const Window& window, const Region& cells) {
  for_each_row_piece(window, cells, [&](Point first, Index count) {
    if (info.filler) return info.filler(window.at(first), first, count);
    std::memset(window.at(first), 0, count * info.cell_bytes);
  });
}

void apply_advice(const Walk& walk) {
  for (const HintCall& hint : walk.schedule.hints)
    if (is_advice(hint.word))
      walk.device.advise(start_of(walk, hint.buffer, hint.bytes), hint.bytes.size(), hint.word,
                         hint.target);
}

void fill_buffers(const Walk& walk) {
  Device& device = walk.device;
  const Layout& layout = walk.schedule.layout;
  const BufferMemory& memory = walk.memory;
  const bool from_gpu = walk.request.memory.first_touch == FirstTouch::gpu;
  for (std::size_t i = 0; i < layout.size(); ++i) {
    const BufferLayout& buffer = layout[i];
    const Window& host = memory.on_host()[i];
    if (buffer.info.filler && from_gpu && buffer.policy.paged()) {
      fill_from_gpus(device, buffer, host);
    } else if (buffer.info.filler) {
      if (device.traits().executes()) fill_window(buffer.info, host, buffer.touched);
      for (const Box& box : buffer.touched.boxes()) device.host_touched(host, box, Access::write);
    } else if (!buffer.policy.paged() && device.traits().executes()) {
      for (int gpu = 0; gpu < std::max(int(buffer.on_gpus.size()), 1); ++gpu)
        poison(device, gpu, memory.on_gpu(gpu)[i]);
    }
  }
  for (int gpu = 0; gpu < walk.schedule.gpus() && device.traits().executes(); ++gpu) {
    const Shape bytes = walk.schedule.step_needs.slot_bytes[gpu];
    poison(device, gpu, Window::dense(walk.workspace.slots(gpu), bytes, 1));
  }
  device.finish();
}

void spoil_outputs(const Walk& walk) {
  if (!needs_gpus(walk.device.traits().kind)) return;
  for (std::size_t i = 0; const BufferLayout& buffer : walk.schedule.layout) {
    const Window& window = walk.memory.on_host()[i++];
    if (buffer.info.filler || buffer.policy.storage != Storage::um) continue;
    for_each_row_piece(window, buffer.touched, [&](Point first, Index count) {
      std::memset(window.at(first), 0xff, count * window.cell_bytes);
    });
  }
}

void copy_in(const Walk& walk) {
  const Layout& layout = walk.schedule.layout;
  for (int i = 0; i < int(layout.size()); ++i) {
    if (!layout[i].info.filler) continue;
    for (int gpu = 0; gpu < int(layout[i].on_gpus.size()); ++gpu)
      for (const Box& box : layout[i].use.touched[gpu].boxes())
        walk.meter.copy({gpu}, walk.memory.on_gpu(gpu)[i], walk.memory.on_host()[i], box, i,
                        Counter::htod_bytes);
  }
}

void apply_prefetches(const Walk& walk, std::optional<int> buffer) {
  for (const HintCall& hint : walk.schedule.hints) {
    if (is_advice(hint.word) || hint.buffer != buffer.value_or(hint.buffer)) continue;
    walk.meter.prefetch({std::max(hint.target, 0)}, start_of(walk, hint.buffer, hint.bytes),
                        hint.bytes.size(), hint.buffer, hint.target);
  }
}

void prefetch_to_host(const Walk& walk, int buffer, const Box& box) {
  const BufferLayout& layout = walk.schedule.layout[buffer];
  const Range bytes = layout.span_of(box);
  if (layout.policy.has(HintWord::pf) && !bytes.empty())
    walk.meter.prefetch({}, start_of(walk, buffer, bytes), bytes.size(), buffer, the_host);
}

}  // namespace pagefall
