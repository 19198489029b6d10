#!/bin/bash
# Trains on every task of a SLURM job, and carries on after the time limit or pre-emption:
#
#   sbatch examples/ddp.sbatch python examples/fashion_mnist.py
#
# Options before the script's name override these. One task for each GPU:
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --time=04:00:00
#
# Two minutes before the limit, the run saves and puts the job back in the queue:
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

srun "$@"
