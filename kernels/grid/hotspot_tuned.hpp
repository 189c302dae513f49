// The tuned hotspot: several time steps in one pass over the chip. A block keeps a patch of
// temperatures in registers. With each step one more ring of the patch goes stale, and the block
// stores what is left.
#pragma once

#include "common/packs.hpp"
#include "grid/hotspot.hpp"

namespace pagefall::hotspot {

struct SeveralSteps {
  /// A warp has `rows` rows of the patch, and each of its threads four columns of those.
  static constexpr int warps = 8, rows = 8, height = warps * rows, width = 4 * 32;
  /// Also the halo to the left and right, which is whole packs.
  static constexpr int most_steps = 8;
  static constexpr bool stages = true;
  static constexpr int max_threads = 32 * warps, min_blocks = 3;

  using Four = Pack<float, 4>;
  struct Shared {
    Four power[height][32];
    Four first_rows[2][warps][32], last_rows[2][warps][32];  ///< For even and odd steps.
  };

  View<const float> power, from;
  View<float> to;
  int count;  ///< Of time steps.
  int halo;   ///< Above and below. The same for all launches, so that they share their tiles.

  /// The fewest that end in the same buffer as a pass for each step would.
  static Index passes_for(Index steps) {
    const Index least = ceil_div(steps, most_steps);
    return least + (steps - least) % 2;
  }

  Grid grid() const {
    return cover(to.shape(), {height - 2 * halo, width - 2 * most_steps}).with_threads({warps, 32});
  }
  PAGEFALL_KERNEL Box read_for(const Box& cells) const {
    return {cells.rows.grown(halo), cells.cols.grown(most_steps)};
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(from, read_for(cells));
    touch.reads(power, read_for(cells));
    touch.writes(to, cells);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box own = block.box(), patch = read_for(own);
    PerThread<Cells> cells(block);
    block.threads([&](Thread t) { bring(block, t, patch, cells[t], shared); });
    PerThread<Column> west(block), east(block);
    for (int step = 0; step < count; ++step) {
      auto &first_rows = shared.first_rows[step % 2], &last_rows = shared.last_rows[step % 2];
      block.threads([&](Thread t) {
        first_rows[t.y][t.x] = cells[t].row[0];
        last_rows[t.y][t.x] = cells[t].row[rows - 1];
        for (int y = 0; y < rows; ++y)
          west[t].row[y] = cells[t].row[y][3], east[t].row[y] = cells[t].row[y][0];
      });
      block.shuffle(west, [](int lane) { return lane - 1; });
      block.shuffle(east, [](int lane) { return lane + 1; });
      block.sync();
      block.threads([&](Thread t) {
        Four north = last_rows[std::max(t.y - 1, 0)][t.x];
        PAGEFALL_UNROLL
        for (int y = 0; y < rows; ++y) {
          const Four here = cells[t].row[y], heat = shared.power[rows * t.y + y][t.x];
          const Four south =
              y + 1 < rows ? cells[t].row[y + 1] : first_rows[std::min(t.y + 1, warps - 1)][t.x];
          const float line[6] = {west[t].row[y], here[0], here[1],
                                 here[2],        here[3], east[t].row[y]};
          for (int x = 0; x < 4; ++x)
            cells[t].row[y][x] =
                heated({here[x], north[x], south[x], line[x], line[x + 2]}, heat[x]);
          north = here;
        }
      });
    }
    block.threads([&](Thread t) {
      const Point first = first_of(t, patch);
      if (!own.cols.contains(first.col)) return;
      PAGEFALL_UNROLL
      for (int y = 0; y < rows; ++y)
        if (own.rows.contains(first.row + y))
          store_cells(to, {first.row + y, first.col}, cells[t].row[y]);
    });
  }

 private:
  struct Cells {
    Four row[rows];
  };
  struct Column {
    float row[rows];
  };

  static PAGEFALL_KERNEL Point first_of(Thread t, const Box& patch) {
    return {patch.rows.begin + rows * t.y, patch.cols.begin + 4 * t.x};
  }
  /// The cell of the chip that stands for cell `i` of a patch. A chip that is mirrored in its edges
  /// stays so, bit for bit, and no heat crosses them: so the steps need not know of edges.
  static PAGEFALL_KERNEL int mirrored(Index i, Range patch, Index side) {
    int at = int(std::min(i, patch.end - 1));
    while (at < 0 || at >= side) at = (at < 0 ? 0 : 2 * int(side)) - 1 - at;
    return at;
  }

  PAGEFALL_KERNEL void bring(const Block& block, Thread t, const Box& patch, Cells& cells,
                             Shared& shared) const {
    const Point first = first_of(t, patch);
    int from_rows[rows];
    PAGEFALL_UNROLL
    for (int y = 0; y < rows; ++y) from_rows[y] = mirrored(first.row + y, patch.rows, to.rows());
    if (first.col >= 0 && first.col + 4 <= patch.cols.end && packs_until<4>(from, first.col + 4) &&
        power.packs<4>()) {
      PAGEFALL_UNROLL
      for (int y = 0; y < rows; ++y) {
        cells.row[y] = from.load<4>({from_rows[y], first.col});
        block.stage<4>(shared.power[rows * t.y + y][t.x].cells, power, {from_rows[y], first.col});
      }
      return;
    }
    PAGEFALL_UNROLL
    for (int x = 0; x < 4; ++x) {
      const int col = mirrored(first.col + x, patch.cols, to.cols());
      PAGEFALL_UNROLL
      for (int y = 0; y < rows; ++y) {
        cells.row[y][x] = from(from_rows[y], col);
        block.stage(&shared.power[rows * t.y + y][t.x][x], power, {from_rows[y], col});
      }
    }
  }
};

}  // namespace pagefall::hotspot
