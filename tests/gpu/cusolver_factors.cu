// cuSOLVER's LU without pivots, and its QR with Q formed, of float matrices like those of lud and
// gramschmidt. It uses device memory only, and prints median seconds as one JSON object:
//   cusolver_factors LU_SIDE QR_SIDE
#include <cusolverDn.h>

#include <cstdio>
#include <cstdlib>

#include "random_cells.cuh"
#include "timing.cuh"

namespace {

__global__ void add_diagonal(float* matrix, int n) {
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) matrix[std::size_t(i) * n + i] += 2 * sqrtf(float(n));
}

/// Of `factor(matrix, status)`, on a fresh matrix each time.
template <class Factor>
double seconds_to_factor(int n, Factor factor) {
  const std::int64_t cells = std::int64_t{n} * n;
  float *original = random_cells(cells), *matrix = random_cells(cells);
  add_diagonal<<<n / 256 + 1, 256>>>(original, n);
  int *status = nullptr, found = 0;
  require(cudaMalloc(&status, sizeof(int)));
  const double seconds = median_seconds(
      [&] { factor(matrix, status); },
      [&] { require(cudaMemcpy(matrix, original, cells * sizeof(float), cudaMemcpyDefault)); });
  require(cudaMemcpy(&found, status, sizeof found, cudaMemcpyDefault));
  require(found);
  return seconds;
}

double lu_seconds(cusolverDnHandle_t solver, int n) {
  int cells = 0;
  require(cusolverDnSgetrf_bufferSize(solver, n, n, nullptr, n, &cells));
  float* const scratch = random_cells(cells);
  return seconds_to_factor(n, [&](float* matrix, int* status) {
    require(cusolverDnSgetrf(solver, n, n, matrix, n, scratch, nullptr, status));
  });
}

double qr_seconds(cusolverDnHandle_t solver, int n) {
  int to_factor = 0, to_form = 0;
  require(cusolverDnSgeqrf_bufferSize(solver, n, n, nullptr, n, &to_factor));
  require(cusolverDnSorgqr_bufferSize(solver, n, n, n, nullptr, n, nullptr, &to_form));
  const int cells = std::max(to_factor, to_form);
  float *const scratch = random_cells(cells), *const tau = random_cells(n);
  return seconds_to_factor(n, [&](float* matrix, int* status) {
    require(cusolverDnSgeqrf(solver, n, n, matrix, n, tau, scratch, cells, status));
    require(cusolverDnSorgqr(solver, n, n, n, matrix, n, tau, scratch, cells, status));
  });
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return std::puts("usage: cusolver_factors LU_SIDE QR_SIDE"), 2;
  cusolverDnHandle_t solver = nullptr;
  require(cusolverDnCreate(&solver));
  const double lu = lu_seconds(solver, std::atoi(words[1]));
  std::printf("{\"lu\": %g, \"qr\": %g}\n", lu, qr_seconds(solver, std::atoi(words[2])));
}
