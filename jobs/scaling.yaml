# Strong and weak scaling from 1 to 16 GPUs, on nodes with four each. The largest case, gemm under
# weak scaling on 16 GPUs, takes 6 GiB of each.
# The built-in profiles have nodes of 8 GPUs. To predict nodes of four, name a `machine` file that
# sets `gpus_per_node: 4`.
size: 1GiB
scaling: [strong, weak]
reps: 5
timeout: 30min

groups:
  # One rank, whose GPUs share each allocation; a rank for each GPU; and a rank for each node.
  - &hotspot {workload: hotspot, policy: [dev, pl@own+ab+pf@own], gpus: [1, 2, 4]}
  - {<<: *hotspot, gpus: [1, 2, 4, 8, 16], gpus_per_rank: 1}
  - {<<: *hotspot, gpus: [4, 8, 16], gpus_per_rank: 4}
  # Every GPU reads all of gemm's B, so each gets a copy. Shared out, it would be read remotely,
  # or migrate without end between GPUs that are not peers.
  - &gemm {workload: gemm, policy: [dev, "pl+pf,B=rm+pf"], gpus: [1, 2, 4]}
  - {<<: *gemm, gpus: [1, 2, 4, 8, 16], gpus_per_rank: 1}
  - {<<: *gemm, gpus: [4, 8, 16], gpus_per_rank: 4}

slurm:
  gpus_per_node: 4
  exclusive: true
  launcher: srun --mpi=pmix --kill-on-bad-exit=1
