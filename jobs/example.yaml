# Where is gemm's cliff, and do hints on B avoid it?
#   pagefall plan   jobs/example.yaml    the cases and their cost
#   pagefall sweep  jobs/example.yaml    run them here
#   pagefall submit jobs/example.yaml    or through Slurm
# The keys are the flags of `pagefall run`, and lists multiply: 2 policies x 6 ratios.
workload: gemm
size: 1GiB
policy: [um, B=ab+pf]
ratio: 0:2.5:0.5
reps: 3

# A case ends after 20 minutes, or 50 times as long as it took at ratio 0, whichever is sooner.
timeout: [20min, 50x]

# Bisect around each cliff until it is known to within 0.02.
refine: true

# Only `submit` reads this section. Nodes, GPUs, memory and time follow from the cases.
slurm:
  # account: my-project
  # partition: gpu
  # setup: [module load cuda openmpi hdf5]
  time: 4:00:00
