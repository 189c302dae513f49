#include "run/utility_kernels.hpp"

#include <array>
#include <cstring>
#include <stdexcept>

#include "run/peer_kernels.hpp"
#include "run/scalars.hpp"

namespace pagefall {
namespace utility {

Grid grid_over(const Box& box) {
  const Index cols = box.cols.size() >= 128 ? 256 : box.cols.size() > 4 ? 32 : 4;
  return cover(box, {256 / cols, cols});
}

template <class T>
struct Copy {
  View<T> to;
  View<const T> from;
  Box box;

  Grid grid() const { return grid_over(box); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(from, cells);
    touch.writes(to, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) { to(t.cell()) = from(t.cell()); });
  }
};

/// The box lies in one plane, and the grid has a plane for each of its repeats.
template <class T>
struct CopyRepeats : Copy<T> {
  Repeat repeat;

  Grid grid() const {
    return grid_over(Shape(repeat.count, this->box.rows.size(), this->box.cols.size()));
  }
  void footprint(Touches& touch, Box cells) const {
    const Box first = Box(cells.rows, cells.cols)
                          .shifted(this->box.first())
                          .shifted(repeat.stride, cells.planes.begin);
    touch.reads(this->from, first, {cells.planes.size(), repeat.stride});
    touch.writes(this->to, first, {cells.planes.size(), repeat.stride});
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      const Point corner = this->box.shifted(repeat.stride, t.plane).first();
      const Point at(corner.plane, corner.row + t.row, corner.col + t.col);
      this->to(at) = this->from(at);
    });
  }
};

template <class T>
struct Combine : Copy<T> {
  Op op;

  void footprint(Touches& touch, Box cells) const {
    touch.reads(this->from, cells);
    touch.updates(this->to, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      this->to(t.cell()) = combine(op, this->to.get(t.cell()), this->from(t.cell()));
    });
  }
};

template <class T>
struct Set {
  View<T> to;
  Box box;
  T value;

  Grid grid() const { return grid_over(box); }
  void footprint(Touches& touch, Box cells) const { touch.writes(to, cells); }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) { to(t.cell()) = value; });
  }
};

/// Window 0 is written, and window 1 is read.
template <class T>
View<T> view_of(int window, const Box& box) {
  return {window, {box.planes.end, box.rows.end, box.cols.end}};
}

template <class T>
Copy<T> copy_of(const Box& box) {
  return {view_of<T>(0, box), view_of<T>(1, box), box};
}

Launch copy_launch(Index word_bytes, const Box& box) {
  return word_bytes == 4 ? Launch(copy_of<std::uint32_t>(box)) : Launch(copy_of<std::uint8_t>(box));
}

Launch repeats_launch(Index word_bytes, const Box& box, Repeat repeat) {
  const Box bounds = hull(box, box.shifted(repeat.stride, repeat.count - 1));
  const auto of = [&]<class T>(T) {
    return Launch(CopyRepeats<T>{{view_of<T>(0, bounds), view_of<T>(1, bounds), box}, repeat});
  };
  return word_bytes == 4 ? of(std::uint32_t{}) : of(std::uint8_t{});
}

Launch combine_launch(Scalar scalar, Op op, const Box& box) {
  return with_scalar(scalar, [&](auto zero) {
    return Launch(Combine<decltype(zero)>{copy_of<decltype(zero)>(box), op});
  });
}

Launch set_launch(Index cell_bytes, const Box& box, const void* value) {
  const auto of = [&](auto cell) {
    std::memcpy(&cell, value, sizeof cell);
    return Launch(Set<decltype(cell)>{view_of<decltype(cell)>(0, box), box, cell});
  };
  if (cell_bytes == 1) return of(std::uint8_t{});
  return cell_bytes == 4 ? of(std::uint32_t{}) : of(std::uint64_t{});
}

/// The same memory, in cells of `word_bytes`.
Window in_words(Window window, Index word_bytes) {
  const Index words = window.cell_bytes / word_bytes;
  window.box.cols = window.box.cols.scaled(words);
  return {window.memory, window.box, window.row_pitch * words, window.plane_pitch * words,
          word_bytes};
}

void run(Device& device, Queue queue, const Launch& launch, const Window& to, const Window& from) {
  if (!launch.grid().cells.empty())
    device.launch(queue, launch, launch.grid().blocks(), std::array{to, from});
}

}  // namespace utility

void copy_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                    const Box& box) {
  const Index word = to.cell_bytes % 4 == 0 ? 4 : 1;
  const Box words = box.with(Axis::cols, box.cols.scaled(to.cell_bytes / word));
  utility::run(device, queue, utility::copy_launch(word, words), utility::in_words(to, word),
               utility::in_words(from, word));
}

void copy_repeats_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                            const Box& box, Repeat repeat) {
  const Index word = to.cell_bytes % 4 == 0 ? 4 : 1, words = to.cell_bytes / word;
  repeat.stride.col *= words;
  for (Index plane = box.planes.begin; plane < box.planes.end; ++plane)
    utility::run(
        device, queue,
        utility::repeats_launch(word, {only(plane), box.rows, box.cols.scaled(words)}, repeat),
        utility::in_words(to, word), utility::in_words(from, word));
}

void combine_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                       const Box& box, Scalar scalar, Op op) {
  utility::run(device, queue, utility::combine_launch(scalar, op, box), to, from);
}

void set_by_kernel(Device& device, Queue queue, const Window& to, const Box& box,
                   const void* value) {
  utility::run(device, queue, utility::set_launch(to.cell_bytes, box, value), to, to);
}

std::vector<Launch> utility_launches() {
  const Box cell = Shape{};
  const std::uint64_t zero = 0;
  std::vector<Launch> launches{utility::copy_launch(1, cell), utility::copy_launch(4, cell)};
  for (const Index bytes : {1, 4}) launches.push_back(utility::repeats_launch(bytes, cell, {}));
  for (const Index bytes : {1, 4, 8}) launches.push_back(utility::set_launch(bytes, cell, &zero));
  for (const Scalar scalar : reducible_scalars)
    launches.push_back(utility::combine_launch(scalar, Op::sum, cell));
  for (Launch& launch : peer_launches()) launches.push_back(std::move(launch));
  return launches;
}

}  // namespace pagefall
