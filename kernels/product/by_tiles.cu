// The product in tiles, for the tuned variants.
#include "product/product.hpp"
#include "product/tile_sums.hpp"

namespace pagefall::product {

template <class T, bool transposed>
struct ByTiles : Operands {
  Portion portion;

  static constexpr bool stages = true;
  static constexpr int max_threads = T::threads, min_blocks = T::min_blocks;
  using Sums = TileSums<T, TileLoader<T, T::height, true>, TileLoader<T, T::width, transposed>>;
  using Shared = typename Sums::Shared;
  static_assert(T::height == tile_side && T::width == tile_side);

  Grid grid() const {
    return cover(portion.cells, {T::height, T::width}).with_threads(T::threads).at(portion.home);
  }
  Index steps() const { return portion.terms.size(); }
  void footprint(Touches& touch, Box cells, Range k) const {
    declare(touch, cells, k.shifted(portion.terms.begin), k.end >= steps());
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    PerThread<typename Sums::Registers> registers(block);
    const Point origin = block.origin();
    Sums::add_terms(block, shared, registers, a, b, origin, portion.terms);
    const bool packed = block.box().count() == T::height * T::width && c.packs<4>();
    block.threads([&](Thread t) {
      registers[t].each_four(t.id, [&](int row, int col, const Pack<float, 4>& sums) {
        store({origin.row + row, origin.col + col}, sums, packed);
      });
    });
  }

  PAGEFALL_KERNEL void store(Point at, const Pack<float, 4>& sums, bool packed) const {
    if (packed) {
      Pack<float, 4> cells = beta == 0 ? Pack<float, 4>{} : c.load<4>(at);
      for (int n = 0; n < 4; ++n) cells[n] = blend(sums[n], cells[n]);
      c.store(at, cells);
    } else if (at.row < c.rows()) {
      PAGEFALL_UNROLL
      for (int n = 0; n < 4; ++n)
        if (at.col + n < c.cols()) finish({at.row, at.col + n}, sums[n]);
    }
  }
};

void multiply_by_tiles(Steps& steps, const Operands& operands, const Portion& portion) {
  if (portion.cells.empty()) return;
  if (operands.b_transposed) return steps.launch(ByTiles<Fastest, true>{operands, portion});
  steps.launch(ByTiles<Fastest, false>{operands, portion});
}

}  // namespace pagefall::product
