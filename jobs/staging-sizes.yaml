# The seven micro workloads under the five set-ups, at every size; also how steady each size is.
# `dev` at mega needs a card of 40 GB, so predict it with `--machine a100`.
# Li et al., "Performance Implications of Async Memcpy and UVM".
workload: [vector_seq, vector_rand, saxpy, gemv, gemm, 2dconv, 3dconv]
size: [tiny, small, medium, large, super, mega]
policy: [dev, um, pf]
staging: [direct, async]
exclude: {policy: um, staging: async}  # Which leaves the five set-ups.
gpus: 1
reps: 30
timeout: 3h
