#!/usr/bin/env bash
# One shard of a sweep for each task of a Slurm job array. The arguments are those of `lpmac sweep`,
# and --out must be on a file system that the nodes share:
#
#   job=$(sbatch --parsable --array=1-16 scripts/sweep.sbatch study.toml --out results)
#   sbatch --dependency="afterany:$job" scripts/sweep.sbatch study.toml --out results
#
# The second job, which is no array, computes what failed tasks left and writes the whole table.
#SBATCH --job-name=lpmac-sweep
#SBATCH --cpus-per-task=8
#SBATCH --requeue
set -euo pipefail

first=${SLURM_ARRAY_TASK_MIN:-1}
shard=$((${SLURM_ARRAY_TASK_ID:-1} - first + 1))/$((${SLURM_ARRAY_TASK_MAX:-1} - first + 1))
exec "${LPMAC:-build/lpmac}" sweep "$@" --shard "$shard" --threads "${SLURM_CPUS_PER_TASK:-1}"
