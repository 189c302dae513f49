// Elimination within one tile, which lies in the registers of 16 x 16 threads. Rows and columns are
// dealt out in turns, so that all threads have work until the last pivots. Only each pivot's row
// and column pass through shared memory.
#pragma once

#include "solver/by_panels.hpp"

namespace pagefall::panels {

/// Where a tile lies from D, the tile of the pivots. D becomes L and U, a tile R right of it
/// becomes L⁻¹ R, and a tile B below it becomes B U⁻¹.
enum class Place { diagonal, right, below };

inline constexpr int lanes = 16, each = side / lanes;

/// A thread's cells of a tile, and of the right-hand side that goes with its rows.
struct Patch {
  float cells[each][each], sides[each];

  /// Calls `visit(at, cell)` for those that lie in `box`.
  template <class Visit>
  PAGEFALL_KERNEL void in(const Box& box, const Thread& t, Visit visit) {
    const int rows = int(box.rows.size()), cols = int(box.cols.size());
    PAGEFALL_UNROLL
    for (int i = 0; i < each; ++i) {
      PAGEFALL_UNROLL
      for (int j = 0; j < each; ++j)
        if (t.y + i * lanes < rows && t.x + j * lanes < cols)
          visit(Point(box.rows.begin + t.y + i * lanes, box.cols.begin + t.x + j * lanes),
                cells[i][j]);
    }
  }
  /// Calls `visit(row, cell)` for the right-hand side, which the threads at x = 0 keep.
  template <class Visit>
  PAGEFALL_KERNEL void beside(Range rows, const Thread& t, Visit visit) {
    PAGEFALL_UNROLL
    for (int i = 0; i < each; ++i)
      if (t.x == 0 && t.y + i * lanes < rows.size()) visit(rows.begin + t.y + i * lanes, sides[i]);
  }
};

/// A pivot's row and column, with each thread's cells in two packs.
struct Cross {
  Pack<float, 4> row[each / 4][lanes], col[each / 4][lanes];
  float side;
};

template <Place place>
struct TilePivots {
  static constexpr bool on_pivot_rows = place != Place::below;
  static constexpr bool on_pivot_cols = place != Place::right;
  struct Registers {
    Patch own, d;  ///< On the diagonal, `own` is D.
  };

  /// Two crosses take turns, so that one barrier does for each pivot.
  PAGEFALL_KERNEL static void run(Block block, Cross (&crosses)[2], PerThread<Registers>& registers,
                                  int pivots) {
    PAGEFALL_UNROLL
    for (int turn = 0; turn < each; ++turn) {
      for (int lane = 0; lane < std::min(pivots - turn * lanes, int{lanes}); ++lane) {
        Cross& cross = crosses[lane % 2];
        block.threads([&](Thread t) { publish(cross, registers[t], t, turn, lane); });
        block.sync();
        block.threads([&](Thread t) { subtract(cross, registers[t].own, t, turn, lane); });
      }
    }
  }

 private:
  PAGEFALL_KERNEL static void publish(Cross& cross, const Registers& mine, const Thread& t,
                                      int turn, int lane) {
    const Patch &rows = on_pivot_rows ? mine.own : mine.d,
                &cols = on_pivot_cols ? mine.own : mine.d;
    if (t.y == lane) {
      PAGEFALL_UNROLL
      for (int j = 0; j < each; ++j) cross.row[j / 4][t.x][j % 4] = rows.cells[turn][j];
      if (on_pivot_cols && t.x == 0) cross.side = rows.sides[turn];
    }
    if (t.x == lane) {
      PAGEFALL_UNROLL
      for (int i = 0; i < each; ++i) cross.col[i / 4][t.y][i % 4] = cols.cells[i][turn];
    }
  }

  PAGEFALL_KERNEL static void subtract(const Cross& cross, Patch& own, const Thread& t, int turn,
                                       int lane) {
    const float inverse = on_pivot_cols ? 1 / cross.row[turn / 4][lane][turn % 4] : 1;
    const Pack<float, 4> row[] = {cross.row[0][t.x], cross.row[1][t.x]};
    const Pack<float, 4> col[] = {cross.col[0][t.y], cross.col[1][t.y]};
    const float side = on_pivot_cols ? cross.side : 0;
    PAGEFALL_UNROLL
    for (int i = 0; i < each; ++i) {
      if (on_pivot_rows && (i < turn || (i == turn && t.y <= lane))) continue;
      const float multiplier = col[i / 4][i % 4] * inverse;
      PAGEFALL_UNROLL
      for (int j = 0; j < each; ++j) {
        if (on_pivot_cols && (j < turn || (j == turn && t.x <= lane))) continue;
        own.cells[i][j] = fmaf(-multiplier, row[j / 4][j % 4], own.cells[i][j]);
      }
      if (!on_pivot_cols) continue;
      if (t.x == lane) own.cells[i][turn] = multiplier;
      own.sides[i] = fmaf(-multiplier, side, own.sides[i]);
    }
  }
};

}  // namespace pagefall::panels
