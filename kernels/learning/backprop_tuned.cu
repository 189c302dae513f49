// The tuned backprop. Threads move 16 bytes at a time, and the GPU adds up the partial sums, so
// that the host reads only their few totals.
#include "learning/backprop.hpp"

namespace pagefall::backprop {

/// Packs in a row of weights.
inline constexpr int fours = hidden / 4;
using Four = Pack<float, 4>;

/// A block makes 16 rows of `partials`, with a thread for each cell.
struct WideForward {
  static constexpr bool stages = true;
  static constexpr int max_threads = tuned_rows, min_blocks = 6;
  struct Shared {
    /// The spare row puts the two sums of a warp into different banks.
    Four weights[tuned_rows / side][side + 1][fours];
    float input[tuned_rows];
  };
  View<const float> input, weights;
  View<float> partials;
  Home home;

  Grid grid() const {
    return cover(weights.shape(), {tuned_rows, hidden}).with_threads(max_threads).at(home);
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(input, cells.rows);
    touch.reads(weights, cells);
    touch.writes(partials, {{cells.rows.begin / side, ceil_div(cells.rows.end, side)}, cells.cols});
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& tile) const {
    const Index first = block.index().row * tuned_rows;
    const int rows = int(std::min<Index>(+tuned_rows, weights.rows() - first));
    block.threads([&](Thread t) {
      block.stage(&tile.input[t.x], input, first + std::min(t.x, rows - 1));
      PAGEFALL_UNROLL
      for (int i = 0; i < fours; ++i) {
        const int y = (i * max_threads + t.x) / fours, four = t.x % fours;
        block.stage<4>(tile.weights[y / side][y % side][four].cells, weights,
                       {first + std::min(y, rows - 1), 4 * four});
      }
    });
    block.sync();
    block.threads([&](Thread t) {
      const int part = t.x / hidden, unit = t.x % hidden, left = rows - part * side;
      if (left <= 0) return;
      float sum = 0;
      PAGEFALL_UNROLL
      for (int y = 0; y < side; ++y)
        if (y < left)
          sum += tile.input[part * side + y] * tile.weights[part][y][unit / 4][unit % 4];
      partials(first / side + part, unit) = sum;
    });
  }
};

/// A block adds up the partial sums of one unit of the home, in an order that no split changes.
struct Totals {
  static constexpr int ways = 32, in_flight = 8, max_threads = ways * hidden;
  struct Shared {
    double sums[ways][hidden];
  };
  View<const float> partials;
  View<double> totals;
  Index group;  ///< Rows of `partials` for each row of `totals`.

  Grid grid() const {
    return cover(totals.shape(), {1, hidden})
        .with_threads({ways, hidden})
        .at({.extent = totals.rows()});
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(partials, {cells.rows.scaled(group), cells.cols});
    touch.writes(totals, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Range rows = only(block.index().row).scaled(group) & partials.box().rows;
    block.threads([&](Thread t) {
      double sum = 0;
      for (Index row = rows.begin + t.y; row < rows.end; row += ways * in_flight) {
        float terms[in_flight];
        for (int i = 0; i < in_flight; ++i)
          terms[i] = row + i * ways < rows.end ? partials(row + i * ways, t.x) : 0;
        for (const float term : terms) sum += term;
      }
      shared.sums[t.y][t.x] = sum;
    });
    block.sync();
    block.threads([&](Thread t) {
      if (t.y != 0) return;
      double total = 0;
      for (const auto& sums : shared.sums) total += sums[t.x];
      totals(t.row, t.x) = total;
    });
  }
};

/// A thread for each four weights.
struct WideAdjust : Adjustment {
  static constexpr int rows = 64, max_threads = rows * fours;

  Grid grid() const {
    return cover(weights.shape(), {rows, hidden}).with_threads({rows, fours}).at(home);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.threads([&](Thread t) {
      const Point at{t.row, 4 * t.x};
      if (at.row >= weights.rows()) return;
      const Four delta = deltas.load<4>(at.col);
      const float in = input(at.row);
      Four weight = weights.load<4>(at), change = changes.load<4>(at);
      for (int i = 0; i < 4; ++i) {
        change[i] = rate * delta[i] * in + momentum * change[i];
        weight[i] += change[i];
      }
      weights.store(at, weight);
      changes.store(at, change);
    });
  }
};

void forward_tuned(Steps& steps, const Layer& layer) {
  steps.launch(WideForward{layer.input, layer.weights, layer.partials, layer.home});
  steps.launch(Totals{layer.partials, layer.totals, layer.home.unit / side});
}

void adjust_tuned(Steps& steps, const Layer& layer) {
  steps.launch(WideAdjust{{layer.input, layer.deltas, layer.weights, layer.changes, layer.home}});
}

}  // namespace pagefall::backprop
