// The tuned factorisations. They eliminate a tile of pivots at a time, and leave nearly all their
// arithmetic to the tiled product.
#pragma once

#include "product/product.hpp"

namespace pagefall::panels {

inline constexpr int side = product::tile_side;

/// A = L U without pivoting, in place.
void factor_lu(Steps& steps, const View<float>& a);
/// A becomes U, with zeros below it. The multipliers go to M, and B becomes L⁻¹ B.
void eliminate(Steps& steps, const View<float>& a, const View<float>& m, const View<float>& b);
/// What either must do for a matrix of n rows.
Work work_to_factor(Index n);

/// Replaces the tile of R at `pivots`, which is symmetric, by its upper Cholesky factor T. Those
/// columns of Q then become those of A times T⁻¹.
void divide_by_cholesky(Steps& steps, const View<float>& a, const View<float>& r,
                        const View<float>& q, Range pivots, Home home);

}  // namespace pagefall::panels
