#!/usr/bin/env bash
# A batch on a SLURM cluster. Activate an environment with Cavum that every node can see, then:
#
#     sbatch examples/batch_slurm.sh sinus cases.csv -o results
#
# The arguments are those of `cavum batch`. If the time runs out, submit it again: it resumes.
#
#SBATCH --job-name=cavum
#SBATCH --ntasks=32
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=3G
#SBATCH --time=04:00:00
set -euo pipefail

# Whoever can reach an open scheduler can run code as you. So all connections need a key that only you can read.
private=$(mktemp -d "$PWD/.cavum-cluster-XXXXXX")
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$private"' EXIT
openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=cavum \
    -keyout "$private/key.pem" -out "$private/cert.pem" 2>/dev/null
export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
export DASK_DISTRIBUTED__COMM__TLS__CA_FILE="$private/cert.pem"
for role in SCHEDULER WORKER CLIENT; do
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__CERT=$private/cert.pem"
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__KEY=$private/key.pem"
done

# Dask serves HTTP even without its dashboard. This leaves it no pages, and keeps it on loopback.
export DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES='[]' DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'
export DASK_TEMPORARY_DIRECTORY="$private"
shared=(--scheduler-file "$private/scheduler.json" --protocol tls --no-dashboard --dashboard-address 127.0.0.1:0)

dask scheduler "${shared[@]}" --host "$SLURMD_NODENAME" --port 0 &
until [ -s "$private/scheduler.json" ]; do
    kill -0 $!
    sleep 1
done
srun --kill-on-bad-exit=0 dask worker "${shared[@]}" --nthreads 1 --no-nanny --memory-limit 0 --death-timeout 120 &

cavum batch "$@" --scheduler "$private/scheduler.json" --threads "${SLURM_CPUS_PER_TASK:-1}"
