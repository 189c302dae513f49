// The tuned nw: an anti-diagonal of large tiles in each launch.
//
// The time is that of the longest chain of dependent cells, so one warp computes a tile without a
// barrier in its way: each lane has eight columns, and runs a row behind the lane to its left. The
// block's other warps bring in the scores and take away the results, whole rows at a time.
//
// The warp works on lifted(r, c) = table(r, c) + gap (r + c), counted from the tile's corner, where
//   lifted(r, c) = max(lifted(r-1, c-1) + score(r, c) + 2 gap, lifted(r-1, c), lifted(r, c-1)).
#pragma once

#include "pagefall/launch.hpp"

namespace pagefall::nw {

inline constexpr int gap = 10;

struct WideDiagonal {
  static constexpr int per_lane = 8, width = 32 * per_lane, most_height = 160;
  /// Rows that move between two barriers. One batch is on its way, and the lanes span two more.
  static constexpr int batch = 32;
  /// A row of these repeats the row above it, so lanes need no branch before their first row.
  static constexpr int idle_score = -2 * gap;
  static constexpr bool stages = true;
  /// Twice as many warps that move cells were slower on an H100.
  /// An SM deals warps to its four schedulers in turn. Every fourth warp idles, so that the first
  /// has its own.
  static constexpr int movers = 8, max_threads = 32 * (movers + ceil_div(movers, 3)),
                       min_blocks = 1;

  using Four = Pack<int, 4>;
  static constexpr int pitch = width + 4;  ///< Keeps the lanes in different banks.
  struct Shared {
    alignas(Four) int ring[3 * batch * pitch];  ///< Scores, which results then replace.
    int left[most_height + batch];              ///< Lifted.
  };

  View<const int> score;
  View<int> table;
  Index height;
  Index diagonal = 0;  ///< Tile row plus tile column.

  /// Small tables get low tiles, so that there are still blocks for several GPUs.
  static Index height_for(Index n) {
    return batch * std::clamp<Index>(n / 1024, 1, most_height / batch);
  }
  Index tile_rows() const { return ceil_div(table.rows() - 1, height); }
  Index tile_cols() const { return ceil_div(table.cols() - 1, width); }
  Index diagonals() const { return tile_rows() + tile_cols() - 1; }

  /// Block b has the b-th row of tiles.
  Grid grid() const {
    const Range blocks = Range{0, tile_rows()} & Range{diagonal + 1 - tile_cols(), diagonal + 1};
    return cover(blocks, 1).with_threads(max_threads).at({Axis::cols, tile_rows()});
  }
  /// The cell above and left of a block's tile.
  PAGEFALL_KERNEL Point corner(Index block) const {
    return {block * height, (diagonal - block) * width};
  }
  void footprint(Touches& touch, Box blocks) const {
    const Point first = corner(blocks.cols.begin);
    const Repeat each{blocks.cols.size(), {height, -width}};
    const Box inside({1, height + 1}, {1, width + 1});
    touch.reads(score, inside.shifted(first), each);
    touch.reads(table, Box(only(0), {0, width + 1}).shifted(first), each);
    touch.reads(table, Box(inside.rows, only(0)).shifted(first), each);
    touch.writes(table, inside.shifted(first), each);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Point first = corner(block.index().col);
    const Tile tile{first, int(std::min(height, table.rows() - 1 - first.row)),
                    int(std::min<Index>(+width, table.cols() - 1 - first.col))};
    PerThread<Lane> lanes(block);
    PerThread<int> passed(block);
    PerThread<Load> carried(block);
    for (int round = -1; round <= tile.batches() + 1; ++round) {
      block.first_warp([&](const Block& warp) {
        if (round < 0) {
          warp.threads([&](Thread t) {
            begin(t.x, tile, shared, lanes[t]);
            passed[t] = lanes[t].cells[per_lane - 1];
          });
        } else if (round <= tile.batches()) {
          compute(warp, shared, round, lanes, passed);
        }
      });
      replace(block, shared, tile, round + 1, carried);
      block.sync();
    }
  }

 private:
  /// A lane reads a row this many steps before it needs it.
  static constexpr int lead = 2;
  /// The rows of a batch that one warp moves.
  static constexpr int rows_each = batch / movers;

  struct Tile {
    Point corner;
    int rows, cols;

    PAGEFALL_KERNEL int batches() const { return (rows + batch - 1) / batch; }
    PAGEFALL_KERNEL Point at(int y, int x) const {
      return {corner.row + 1 + y, corner.col + 1 + x};
    }
  };
  struct Row {
    Four scores[2];
    int edge;  ///< The cell to the left of the first lane's row.
  };
  struct Lane {
    int before, cells[per_lane];  ///< Its last row, and the cell to the left of that.
    Row coming[lead];
  };
  /// A moving thread's share of a batch of scores.
  struct Load {
    int cells[rows_each][per_lane];
  };

  static PAGEFALL_KERNEL Four* fours(int* cells) { return reinterpret_cast<Four*>(cells); }
  /// How many cells from `at` on come before an aligned pack. Rows start at any alignment.
  static PAGEFALL_KERNEL int cells_before_pack(const RawView& view, Point at) {
    const auto origin = reinterpret_cast<std::uintptr_t>(view.origin) / sizeof(int);
    return int(-(origin + at.row * view.row_pitch + at.col) % 4);
  }

  /// A lane reads its share of the tile's edges. Beyond a ragged tile, their last cells stand in.
  PAGEFALL_KERNEL void begin(int lane, const Tile& tile, Shared& shared, Lane& own) const {
    const auto lifted = [&](int y, int x) {
      y = std::min(y, tile.rows - 1), x = std::min(x, tile.cols - 1);
      return table.get(tile.at(y, x)) + gap * (y + x + 2);
    };
    own.before = lifted(-1, per_lane * lane - 1);
    for (int i = 0; i < per_lane; ++i) own.cells[i] = lifted(-1, per_lane * lane + i);
    int left[most_height / 32 + 1];
    for (int i = 0; i <= most_height / 32; ++i) left[i] = lifted(32 * i + lane, -1);
    // The batch before the first.
    PAGEFALL_UNROLL
    for (int i = 0; i < batch * pitch / 4; i += 32)
      fours(&shared.ring[2 * batch * pitch])[i + lane] = {
          {idle_score, idle_score, idle_score, idle_score}};
    for (int i = 0; i <= most_height / 32; ++i) shared.left[32 * i + lane] = left[i];
  }

  /// A phase of the moving warps: `move(thread, y, i)` for their `i`-th rows `y` of a batch.
  template <class F>
  static PAGEFALL_KERNEL void each_row(const Block& block, F move) {
    block.threads([&](Thread t) {
      const int warp = t.x / 32, mover = warp - 1 - warp / 4;
      if (warp % 4 == 0) return;
      PAGEFALL_UNROLL
      for (int i = 0; i < rows_each; ++i) move(t, mover * rows_each + i, i);
    });
  }

  /// Puts a batch of scores in the place of the results from three batches before.
  PAGEFALL_KERNEL void replace(const Block& block, Shared& shared, const Tile& tile, int number,
                               PerThread<Load>& carried) const {
    const auto row = [&](int y) { return &shared.ring[(number % 3 * batch + y) * pitch]; };
    const auto bring = [&](Thread t, int y, int* into, int spacing) {
      const Point first = tile.at(number * batch + y, t.x % 32);
      const int cols = number * batch + y < tile.rows ? tile.cols - t.x % 32 : 0;
      PAGEFALL_UNROLL
      for (int i = 0; i < per_lane; ++i) {
        if (32 * i < cols) {
          block.stage(into + i * spacing, score, {first.row, first.col + 32 * i});
        } else {
          into[i * spacing] = idle_score;
        }
      }
    };
    const bool wanted = number <= tile.batches();
    if (wanted && !block.async())
      each_row(block, [&](Thread t, int y, int i) { bring(t, y, carried[t].cells[i], 1); });
    if (number >= 3) {
      each_row(block, [&](Thread t, int y, int) {
        store(t.x % 32, tile, (number - 3) * batch + y, row(y));
      });
    }
    if (!wanted) return;
    block.sync_warps();
    each_row(block, [&](Thread t, int y, int i) {
      int* const first = row(y) + t.x % 32;
      if (block.async()) return bring(t, y, first, 32);
      PAGEFALL_UNROLL
      for (int k = 0; k < per_lane; ++k) first[32 * k] = carried[t].cells[i][k];
    });
  }

  /// A warp stores row `y`: its aligned packs, and up to three cells at either end.
  PAGEFALL_KERNEL void store(int lane, const Tile& tile, int y, int* lifted) const {
    const int head = cells_before_pack(table, tile.at(y, 0)), cols = y < tile.rows ? tile.cols : 0;
    const int tail = head + std::max(cols - head, 0) / 4 * 4;
    const auto lift = [&](int x) { return gap * (y + x + 2); };
    const int single = lane < head ? lane : tail + lane - head;
    const int cell = lifted[single % width] - lift(single);
    Four packs[2];
    PAGEFALL_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Four low = fours(lifted)[32 * half + lane],
                 high = fours(lifted)[(32 * half + lane + 1) % (width / 4)];
      int cells[7] = {low[0], low[1], low[2], low[3], high[0], high[1], high[2]};
      for (int i = 0; i < 5; ++i) cells[i] = head >= 2 ? cells[i + 2] : cells[i];
      for (int i = 0; i < 4; ++i)
        packs[half][i] =
            (head % 2 == 1 ? cells[i + 1] : cells[i]) - lift(head + 4 * (32 * half + lane) + i);
    }
    const Point first = tile.at(y, head + 4 * lane);
    for (int half = 0; half < 2; ++half)
      if (head + 4 * lane + 128 * half < tail)
        table.store({first.row, first.col + 128 * half}, packs[half]);
    if (single < cols) table(tile.at(y, single)) = cell;
  }

  /// A batch of steps. `passed` is each lane's last result.
  static PAGEFALL_KERNEL void compute(const Block& warp, Shared& shared, int round,
                                      PerThread<Lane>& lanes, PerThread<int>& passed) {
    // A lane's row lies in this round's batch, or still in the one before.
    const auto cells = [&](Thread t, int step) {
      const int here = (round % 3 * batch - t.x) * pitch + per_lane * t.x;
      const int behind = round % 3 == 0 ? here + 3 * batch * pitch : here;
      return fours(&shared.ring[(step < t.x ? behind : here) + step * pitch]);
    };
    const auto read = [&](Thread t, int step) {
      lanes[t].coming[step % lead] = {{cells(t, step)[0], cells(t, step)[1]},
                                      shared.left[round * batch + step]};
    };
    for (int step = 0; step < lead; ++step) warp.threads([&](Thread t) { read(t, step); });
    PAGEFALL_UNROLL
    for (int step = 0; step < batch; ++step) {
      warp.shuffle(passed, [](int lane) { return lane - 1; });
      warp.threads([&](Thread t) {
        const Lane old = lanes[t];
        const Row& row = old.coming[step % lead];
        if (step + lead < batch) read(t, step + lead);
        int best = lanes[t].before = t.x == 0 ? row.edge : passed[t];
        Four results[2];
        PAGEFALL_UNROLL
        for (int i = 0; i < per_lane; ++i) {
          const int diagonal = i == 0 ? old.before : old.cells[i - 1];
          const int match = diagonal + row.scores[i / 4][i % 4] + 2 * gap;
          best = std::max(std::max(match, old.cells[i]), best);
          results[i / 4][i % 4] = lanes[t].cells[i] = best;
        }
        passed[t] = best;
        for (int half = 0; half < 2; ++half) cells(t, step)[half] = results[half];
      });
    }
  }
};

}  // namespace pagefall::nw
