// pathfinder: the cheapest way down a wall of costs, moving at most one column with each row,
//   cost(c) = wall(r, c) + min(cost(c - 1), cost(c), cost(c + 1)).
// A launch descends several rows at once. Each block also computes a halo, which narrows by one
// column a row, so that blocks need not wait for each other.
#include <utility>

#include "common/patch_check.hpp"
#include "common/rounds.hpp"
#include "grid/pathfinder_tuned.hpp"
#include "pagefall/workload.hpp"

namespace pagefall::pathfinder {

constexpr int width = 256;

struct Descend {
  View<const int> wall, from;
  View<int> to;
  Range rows;
  int halo;  ///< The same for all launches, so that they share their tiles.

  struct Shared {
    int cost[2][width], wall[2][width];
  };
  static constexpr bool stages = true;
  static constexpr int max_threads = width;

  Grid grid() const { return cover(to.shape(), width - 2 * halo).with_threads(width); }
  Index steps() const { return rows.size(); }
  void footprint(Touches& touch, Box cells, Range some) const {
    touch.reads(from, some.begin == 0 ? cells.grown(steps()) : Box{});
    touch.reads(wall, {some.shifted(rows.begin), cells.cols.grown(steps() - 1 - some.begin)});
    touch.writes(to, some.end == steps() ? cells : Box{});
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const int count = int(rows.size());
    const Range own = block.box().cols;
    // The columns that still matter once `done` rows are behind.
    const auto needed = [&](int done) { return own.grown(count - done) & to.box().cols; };
    const auto stage = [&](Thread t, int step, int slot) {
      const Index col = t.col - halo;
      if (step == 0 && needed(0).contains(col)) block.stage(&shared.cost[0][t.x], from, col);
      if (needed(step + 1).contains(col))
        block.stage(&shared.wall[slot][t.x], wall, {rows.begin + step, col});
    };
    double_buffered(block, count, stage, [&](int step, int slot) {
      block.threads([&](Thread t) {
        const Index col = t.col - halo;
        if (!needed(step + 1).contains(col)) return;
        const int* above = &shared.cost[slot][t.x];
        const int left = above[col > 0 ? -1 : 0], right = above[col + 1 < to.cols() ? 1 : 0];
        const int cost = shared.wall[slot][t.x] + std::min(above[0], std::min(left, right));
        shared.cost[1 - slot][t.x] = cost;
        if (step + 1 == count) to(col) = cost;
      });
    });
  }
};

class Pathfinder : public Workload {
 public:
  explicit Pathfinder(Setup& setup)
      : tuned_(setup.tuned()),
        rows_(setup.integer("rows", "rows of the wall", 64, {.most = 1 << 15})),
        halo_(setup.integer("pyramid", "rows in each launch", 20, {.most = width / 2 - 1})),
        cols_(setup.dimension("n", "columns of the wall",
                              [this](double n) { return 4 * n * double(rows_ + 2); })),
        wall0_{setup.noise(0, 10)},
        wall_(setup.input<int>("wall", {rows_, cols_}, wall0_)),
        cost_(setup.input<int>("cost", cols_, [](Index) { return 0; })),
        next_(setup.buffer<int>("next", cols_)) {
    setup.result(result());
    setup.work({.flops = 3.0 * rows_ * cols_, .bytes = 4.0 * (rows_ + 2 * launches()) * cols_});
  }

  void run(Steps& steps) const override {
    View<int> from = cost_, to = next_;
    for (Index row = 0; row < rows_; row += halo_, std::swap(from, to)) {
      const Range rows{row, std::min(row + halo_, rows_)};
      tuned_ ? steps.launch(WideDescend{wall_, from, to, rows, int(halo_)})
             : steps.launch(Descend{wall_, from, to, rows, int(halo_)});
    }
  }

  void check(Check& check) const override {
    const Index patch = std::max({Index{4096}, 2 * rows_, cols_ >> 16}), most_cells = 2'000'000'000;
    check_patches(check, result(), {patch, most_cells / (patch * rows_), 1e-6},
                  [&](const Box& box) { return costs(box.grown(rows_) & cost_.box()); });
  }

  void plain(Arrays& arrays) const override {
    const Patch<int> cost = costs(cost_.box());
    std::copy_n(&cost(0, 0), cols_, arrays[result()].cells);
  }

 private:
  Index launches() const { return ceil_div(rows_, halo_); }
  View<int> result() const { return launches() % 2 == 0 ? cost_ : next_; }

  /// The last costs, if the wall had only the columns of `box`.
  Patch<int> costs(const Box& box) const {
    Patch<int> cost(box), next(box);
    const Index first = box.cols.begin, last = box.cols.end - 1;
    for (Index row = 0; row < rows_; ++row, std::swap(cost, next))
      for (Index col = first; col <= last; ++col)
        next(0, col) =
            int(wall0_(row, col)) + std::min({cost(0, std::max(col - 1, first)), cost(0, col),
                                              cost(0, std::min(col + 1, last))});
    return cost;
  }

  bool tuned_;
  Index rows_, halo_, cols_;
  Noise wall0_;
  View<int> wall_, cost_, next_;
};

const Registration<Pathfinder> registration({.name = "pathfinder",
                                             .summary = "the cheapest way down a wall of costs",
                                             .has_tuned = true,
                                             .host_bytes = Index{24} << 20});

}  // namespace pagefall::pathfinder
