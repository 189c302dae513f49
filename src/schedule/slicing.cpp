#include "schedule/slicing.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "support/text.hpp"

namespace pagefall {
namespace {

/// From the innermost loop over slices to the outermost.
std::array<Axis, 3> loop_order(const Slicing& slicing) {
  if (slicing.cols_outermost) return {Axis::planes, Axis::rows, Axis::cols};
  return {Axis::cols, Axis::rows, Axis::planes};
}

Index slices_along(const Slicing& slicing, Axis axis) {
  return ceil_div(slicing.blocks[axis].size(), slicing.slice[axis]);
}

/// The blocks of the slice that has this number along each axis.
Box slice_at(const Slicing& slicing, Shape place) {
  Box box;
  for (const Axis axis : all_axes)
    box[axis] = only(place[axis]).scaled(slicing.slice[axis]).shifted(slicing.blocks[axis].begin);
  return box & slicing.blocks;
}

/// `extent`, its half, and so on down to 1.
std::vector<Index> halvings(Index extent) {
  std::vector<Index> sizes{extent};
  while (sizes.back() > 1) sizes.push_back(ceil_div(sizes.back(), 2));
  return sizes;
}

/// What a few slices of one shape show of a window.
struct Probe {
  Index bytes = 0;
  Shape moves{0, 0, 0};  ///< 1 along the axes on which the next slice has another window.

  bool moves_with(Axis axis, Axis but_not) const { return moves[axis] > moves[but_not]; }
};

/// How often a window is loaded, and how many slots it takes.
std::pair<Index, Index> turnover(const Slicing& slicing, const Probe& probe) {
  const Index count = slicing.count(), two = std::min(slicing.depth, 2);
  if (slicing.band > 1 && probe.moves_with(Axis::rows, Axis::cols))
    return {count / slices_along(slicing, Axis::cols), slicing.band};
  if (slicing.band > 1 && probe.moves_with(Axis::cols, Axis::rows)) {
    const Index rows = slices_along(slicing, Axis::rows);
    return {count / rows * ceil_div(rows, slicing.band), two};
  }
  // It is loaded again at each turn of the innermost loop that moves it.
  Index stride = 1;
  for (const Axis axis : loop_order(slicing)) {
    if (probe.moves[axis] > 0) return {count / stride, stride == 1 ? slicing.depth : two};
    stride *= slices_along(slicing, axis);
  }
  return {1, 1};
}

class SlicingSearch {
 public:
  SlicingSearch(const WindowedLaunch& windowed, const Box& blocks, const Layout& layout,
                const SlicingLimits& limits, std::span<const Stay> stays)
      : windowed_(windowed), blocks_(blocks), layout_(layout), limits_(limits), stays_(stays) {}

  /// By window: the bytes that these blocks need of those that are not resting.
  std::vector<Index> bytes_of(const Box& blocks) {
    touch(blocks);
    std::vector<Index> bytes(stays_.size());
    for (int i = 0; i < std::ssize(stays_); ++i) {
      if (stays_[i] == Stay::resting) continue;
      const BufferLayout& buffer = layout_[windowed_.buffers[i]];
      bytes[i] = round_up(buffer.policy.ahead ? bytes_under(buffer, touches_, i).count()
                                              : slot_window(buffer.info, touches_, i).bytes(),
                          256);
    }
    return bytes;
  }

  /// The part as one slice, whose windows have these bytes.
  Slicing whole(std::span<const Index> bytes) const {
    Slicing slicing{blocks_, blocks_.shape()};
    for (std::size_t i = 0; i < bytes.size(); ++i)
      slicing.slots.push_back({stays_[i] == Stay::passing ? bytes[i] : 0, 1});
    return slicing;
  }

  /// As many slices along each axis as `other` has, in the same order, if they fit.
  std::optional<Slicing> cut_like(const Slicing& other) {
    Slicing slicing = other;
    slicing.blocks = blocks_;
    for (const Axis axis : all_axes)
      slicing.slice[axis] = ceil_div(blocks_[axis].size(), slices_along(other, axis));
    estimate(slicing, probe(slicing));
    return fit_every_slice(slicing) ? std::optional(slicing) : std::nullopt;
  }

  /// The cheapest slicing within the budget. If there is none, the one that needs least.
  Slicing cheapest(Slicing least) {
    for (const int depth : {limits_.depth, 1}) {
      std::vector<std::pair<double, Slicing>> fitting;
      for_each_candidate(depth, [&](const Slicing& slicing, double cost) {
        if (slicing.bytes() <= limits_.budget_bytes) {
          fitting.emplace_back(cost, slicing);
        } else if (slicing.bytes() < least.bytes()) {
          least = slicing;
        }
      });
      std::ranges::stable_sort(fitting, {}, &std::pair<double, Slicing>::first);
      for (auto& [cost, slicing] : fitting) {
        if (fit_every_slice(slicing)) return slicing;
        if (slicing.bytes() < least.bytes()) least = slicing;
      }
    }
    return least;
  }

 private:
  void touch(const Box& blocks) {
    touches_.clear();
    windowed_.launch.footprint(touches_, blocks);
  }

  std::vector<Probe> probe(const Slicing& slicing) {
    std::vector<Probe> probes(stays_.size());
    const auto bounds_at = [&](Shape place) {
      touch(slice_at(slicing, place));
      return bounds_by_buffer(touches_, probes.size());
    };
    const Shape origin{0, 0, 0};
    const std::vector<Box> first = bounds_at(origin);
    Shape middle, last;
    for (const Axis axis : all_axes) {
      last[axis] = slices_along(slicing, axis) - 1;
      middle[axis] = last[axis] / 2;
      if (last[axis] == 0) continue;
      Shape place = origin;
      place[axis] = 1;
      const std::vector<Box> next = bounds_at(place);
      for (std::size_t i = 0; i < probes.size(); ++i)
        probes[i].moves[axis] = Index{next[i] != first[i]};
    }
    for (const Shape place : {origin, middle, last})
      for (std::size_t i = 0; const Index bytes : bytes_of(slice_at(slicing, place))) {
        probes[i].bytes = std::max(probes[i].bytes, bytes);
        ++i;
      }
    return probes;
  }

  /// Sets the slots, and gives the cost of the slicing, in bytes.
  double estimate(Slicing& slicing, std::span<const Probe> probes) const {
    const Index count = slicing.count();
    slicing.slots.assign(probes.size(), {0, 1});
    double cost = double(count) * double(limits_.slice_cost_bytes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      // Nothing hides the first slice's copy in, nor the last one's copy out.
      cost += double(probes[i].bytes);
      if (stays_[i] != Stay::passing) continue;
      const auto [loads, slots] = turnover(slicing, probes[i]);
      slicing.slots[i] = {probes[i].bytes, int(slots)};
      cost += double(probes[i].bytes) * double(loads);
    }
    // A byte that is kept instead saves about one trip in each launch.
    if (limits_.spares_room) cost += double(slicing.bytes());
    if (limits_.slice_cost_bytes > 0) cost = with_idling(cost, slicing);
    return cost * (slicing.depth == 1 && count > 1 ? 2 : 1);
  }

  /// Raises the cost of slices that have too few blocks.
  double with_idling(double cost, const Slicing& slicing) const {
    const auto blocks = double(slicing.slice.count());
    // However few they are, they take as long as one block's loop, at some 150 ns a step.
    constexpr double blocks_of_a_gpu = 128, step_cost_bytes = 8 << 10;
    cost += double(slicing.count() * windowed_.launch.steps()) * step_cost_bytes *
            std::max(0.0, 1 - blocks / blocks_of_a_gpu);
    constexpr double blocks_as_fast_as_the_link = 16;
    if (limits_.spares_room) return cost * std::max(1.0, blocks_as_fast_as_the_link / blocks);
    const double lack = blocks_of_a_gpu / 2 / blocks;  // Two slices run at a time.
    return cost * (1 + std::min(lack, lack * lack));
  }

  void for_each_candidate(int depth, const auto& visit) {
    for (const Index planes : halvings(blocks_.planes.size()))
      for (const Index rows : halvings(blocks_.rows.size()))
        for (const Index cols : halvings(blocks_.cols.size()))
          for_each_order({.blocks = blocks_, .slice = {planes, rows, cols}, .depth = depth}, visit);
  }

  void for_each_order(Slicing slicing, const auto& visit) {
    const std::vector<Probe> probes = probe(slicing);
    const auto offer = [&] { visit(slicing, estimate(slicing, probes)); };
    offer();
    const int depth = slicing.depth;
    const Index across = slices_along(slicing, Axis::cols);
    if (across == 1 || across == slicing.count()) return;
    const auto some_window_moves_with = [&](Axis axis, Axis but_not) {
      return std::ranges::any_of(probes, [&](const Probe& each) {
        return each.bytes > 0 && each.moves_with(axis, but_not);
      });
    };
    if (some_window_moves_with(Axis::rows, Axis::cols) &&
        some_window_moves_with(Axis::cols, Axis::rows)) {
      if (depth > 1) slicing.depth = limits_.band_depth;
      constexpr Index most_bands = 16, widest_band = 32;
      const Index rows = slices_along(slicing, Axis::rows);
      for (Index bands = 1; bands <= most_bands && bands < rows; ++bands) {
        const Index band = ceil_div(rows, bands);
        if (band <= widest_band && std::exchange(slicing.band, band) != band) offer();
      }
    }
    slicing.band = 1;
    slicing.depth = depth;
    slicing.cols_outermost = true;
    offer();
  }

  /// Widens the slots, which were estimated from three slices, and tells whether they still fit.
  bool fit_every_slice(Slicing& slicing) {
    if (std::ranges::count(stays_, Stay::passing) == 0) return true;
    for (Index slice = 0; slice < slicing.count(); ++slice) {
      const std::vector<Index> bytes = bytes_of(slicing.at(slice));
      for (std::size_t i = 0; i < bytes.size(); ++i)
        if (stays_[i] == Stay::passing)
          slicing.slots[i].bytes = std::max(slicing.slots[i].bytes, bytes[i]);
      if (slicing.bytes() > limits_.budget_bytes) return false;
    }
    return true;
  }

  const WindowedLaunch& windowed_;
  Box blocks_;
  const Layout& layout_;
  SlicingLimits limits_;
  std::span<const Stay> stays_;
  Touches touches_;
};

bool is_near(Index a, Index b) { return 8 * std::abs(a - b) <= std::max(a, b); }

bool is_near_shape(Shape a, Shape b) {
  return std::ranges::all_of(all_axes, [&](Axis axis) { return is_near(a[axis], b[axis]); });
}

}  // namespace

Index Slicing::count() const {
  Index slices = 1;
  for (const Axis axis : all_axes) slices *= slices_along(*this, axis);
  return slices;
}

Box Slicing::at(Index i) const {
  Shape place;
  if (band > 1) {
    const Index rows = slices_along(*this, Axis::rows), cols = slices_along(*this, Axis::cols);
    const Index first_row = i % (rows * cols) / (band * cols) * band;
    const Index within = i % (rows * cols) - first_row * cols;
    const Index height = std::min(band, rows - first_row), col = within / height;
    place = {i / (rows * cols), first_row + within % height,
             first_row / band % 2 == 0 ? col : cols - 1 - col};
  } else {
    for (const Axis axis : loop_order(*this)) {
      place[axis] = i % slices_along(*this, axis);
      i /= slices_along(*this, axis);
    }
  }
  return slice_at(*this, place);
}

Index Slicing::bytes() const {
  Index sum = 0;
  for (const Slots& window : slots) sum += window.bytes * window.count;
  return sum;
}

Index Slicing::streamed_bytes(const Layout& layout, std::span<const int> buffers) const {
  Index sum = 0;
  for (std::size_t i = 0; i < slots.size(); ++i)
    if (!layout[buffers[i]].policy.ahead) sum += slots[i].bytes * slots[i].count;
  return sum;
}

int slicing_divisor(const Layout& layout) {
  // Paged buffers that are not sliced need room too.
  const bool others_page = std::ranges::any_of(layout, [](const BufferLayout& buffer) {
    return buffer.policy.paged() && !buffer.policy.ahead;
  });
  return others_page ? 2 : 1;
}

LeastSlice::LeastSlice(const WindowedLaunch& windowed, const Slicing& least, const Layout& layout)
    : kernel_(windowed.launch.type().name()),
      bytes_(least.streamed_bytes(layout, windowed.buffers) > 0 ? least.bytes() : 0) {
  const auto largest = std::ranges::max_element(least.slots, {}, &Slicing::Slots::bytes);
  buffer_ = layout[windowed.buffers[largest - least.slots.begin()]].info.name;
  buffer_bytes_ = largest->bytes;
}

LeastSlice LeastSlice::of(const Launch& launch, const Box& blocks, const Layout& layout) {
  const WindowedLaunch windowed = separate_views(launch, blocks, layout);
  LeastSlice least(windowed, Slicer(layout).slicing_of(windowed, blocks, {.depth = 1}), layout);
  // Windows of one buffer can overlap, but not where the room holds every buffer whole.
  Index all_bytes = 0;
  for (const BufferLayout& buffer : layout)
    if (buffer.policy.sliced()) all_bytes += round_up(buffer.info.bytes(), 256);
  least.bytes_ = std::min(least.bytes_, all_bytes);
  return least;
}

void LeastSlice::require_fit(Index budget_bytes) const {
  if (bytes_ <= budget_bytes) return;
  throw OutOfMemory(fmt::format(
      "the smallest slice of kernel {} needs {} of buffer {} and {} in all, but the room is {}",
      kernel_, bytes_text(double(buffer_bytes_)), buffer_, bytes_text(double(bytes_)),
      bytes_text(double(budget_bytes))));
}

Slicing Slicer::slicing_of(const WindowedLaunch& windowed, const Box& blocks,
                           const SlicingLimits& limits, std::vector<Stay> stays) {
  for (std::size_t i = stays.size(); i < windowed.buffers.size(); ++i)
    stays.push_back(layout_[windowed.buffers[i]].policy.sliced() ? Stay::passing : Stay::resting);
  SlicingSearch search(windowed, blocks, layout_, limits, stays);
  const std::vector<Index> bytes = search.bytes_of(blocks);
  Slicing whole = search.whole(bytes);
  if (whole.bytes() <= limits.budget_bytes &&
      std::reduce(bytes.begin(), bytes.end()) <= 2 * limits.slice_cost_bytes)
    return whole;

  std::deque<Precedent>& precedents = precedents_[&windowed.launch.type()];
  for (const Precedent& known : precedents) {
    if (known.stays != stays || known.limits.spares_room != limits.spares_room ||
        !is_near(known.limits.budget_bytes, limits.budget_bytes) ||
        !is_near_shape(known.slicing.blocks.shape(), blocks.shape()) ||
        !std::ranges::equal(known.whole_bytes, bytes, is_near))
      continue;
    if (std::optional<Slicing> slicing = search.cut_like(known.slicing)) return *slicing;
  }
  constexpr std::size_t most_precedents = 16;
  if (precedents.size() == most_precedents) precedents.pop_back();
  precedents.push_front({search.cheapest(std::move(whole)), limits, stays, bytes});
  return precedents.front().slicing;
}

}  // namespace pagefall
