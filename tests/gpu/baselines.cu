// The ceilings and plain CUDA kernels that the benchmarks stand beside. It uses device and pinned
// memory only, and prints one JSON object of median seconds:
//   baselines GEMM_SIDE SAXPY_CELLS HOTSPOT_SIDE HOTSPOT_STEPS
#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include "plain_hotspot.cuh"
#include "random_cells.cuh"
#include "timing.cuh"

namespace {

using Index = std::int64_t;
constexpr Index gib = Index{1} << 30;

__global__ void __launch_bounds__(256)
    gemm(const float* a, const float* b, float* c, Index n, float alpha, float beta) {
  const Index row = blockIdx.y * Index{8} + threadIdx.y, col = blockIdx.x * Index{32} + threadIdx.x;
  if (row >= n || col >= n) return;
  float sum = 0;
  // Unrolled by 4, as nvcc would, it keeps too few loads in flight to be a fair baseline.
#pragma unroll 16
  for (Index k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = alpha * sum + beta * c[row * n + col];
}

__global__ void saxpy(const float* x, float* y, Index n, float a) {
  const Index i = blockIdx.x * Index{blockDim.x} + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

void report(const char* name, const std::function<void()>& work) {
  static const char* separator = "{";
  std::printf("%s\"%s\": %g", separator, name, median_seconds(work));
  separator = ", ";
}

/// 1 GiB goes in while `out_bytes` come out, both spread over the same time.
void copy_both_ways(char* device, char* pinned, Index out_bytes, const cudaStream_t (&streams)[2]) {
  constexpr Index pieces = 16, in = gib / pieces;
  const Index out = out_bytes / pieces;
  static cudaEvent_t arrived = nullptr;
  if (arrived == nullptr) require(cudaEventCreateWithFlags(&arrived, cudaEventDisableTiming));
  for (Index i = 0; i < pieces; ++i) {
    require(cudaEventRecord(arrived, streams[0]));
    require(cudaMemcpyAsync(device + i * in, pinned + i * in, in, cudaMemcpyDefault, streams[0]));
    require(cudaStreamWaitEvent(streams[1], arrived));
    const Index at = gib + i * out;
    require(cudaMemcpyAsync(pinned + at, device + at, out, cudaMemcpyDefault, streams[1]));
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 5) return std::puts("usage: baselines GEMM_SIDE SAXPY_CELLS HOTSPOT_SIDE STEPS"), 2;
  const Index side = std::atoll(words[1]), cells = std::atoll(words[2]);
  const Index chip = std::atoll(words[3]), steps = std::atoll(words[4]);
  const Index most = std::max({side * side, cells, chip * chip, gib / 2});
  float *a = random_cells(most), *b = random_cells(most), *c = random_cells(most);

  report("copy_2gib", [&] { require(cudaMemcpyAsync(c, a, 2 * gib, cudaMemcpyDefault)); });
  cublasHandle_t blas = nullptr;
  require(cublasCreate(&blas));  // Its default for floats is not TF32.
  const float alpha = 1.5F, beta = 0.75F;
  report("cublas_8192", [&] {
    constexpr int n = 8192;
    require(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, b, n, a, n, &beta, c, n));
  });
  const dim3 tiles((side + 31) / 32, (side + 7) / 8);
  report("gemm", [&] { gemm<<<tiles, dim3(32, 8)>>>(a, b, c, side, alpha, beta); });

  report("saxpy", [&] { saxpy<<<unsigned((cells + 255) / 256), 256>>>(a, c, cells, alpha); });
  report("hotspot", [&] {
    for (Index i = 0; i < steps; ++i)
      pagefall::plain_hotspot::launch(a, i % 2 ? c : b, i % 2 ? b : c, chip);
  });

  char* pinned = nullptr;
  require(cudaMallocHost(&pinned, 2 * gib));
  cudaStream_t streams[2];  // The default stream, which holds the events, waits for both.
  for (cudaStream_t& stream : streams) require(cudaStreamCreate(&stream));
  auto* device = reinterpret_cast<char*>(c);
  report("1gib_in_half_out", [&] { copy_both_ways(device, pinned, gib / 2, streams); });
  report("1gib_in_all_out", [&] { copy_both_ways(device, pinned, gib, streams); });
  std::puts("}");
}
