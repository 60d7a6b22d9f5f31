#!/usr/bin/env bash
# Usage: mpi.sh CASE PROGRAM [ARGUMENT]
# shellcheck source=tests/drivers/common.sh
source "$(dirname "$0")/common.sh"

"$HAS_DEVICE"
traces=$(mktemp -d /dev/shm/gpusync-test-XXXXXX)
export GPUSYNC_TRACE=$traces

case $1 in
suite)
    "$MPIRUN" -n "${#3}" "$2" "$3"
    ;;
calls)
    "$MPIRUN" -n 2 "$2"
    ;;
failure) # The other ranks are in a wait with no deadline.
    ! output=$("$MPIRUN" -n 3 "$2" 001 planted 2>&1) || fail "the job passed"
    [[ $output == *"the planted assertion"* ]] || fail "$output"
    ;;
threads)
    prints "needs MPI_THREAD_MULTIPLE" "$MPIRUN" -n 2 "$2" single
    ;;
devices) # $3 is the stand-in for HIP.
    export GPUSYNC_BACKEND=hip GPUSYNC_TRACE=0 STANDIN_DEVICES=2
    mkdir lib && ln -s "$3" lib/libamdhip64.so.7 && export ROCM_PATH=$PWD
    prints "device 1 at 0000:01" "$MPIRUN" -n 2 "$2"
    [[ $("$MPIRUN" -n 3 "$2" | grep -c "has 3 ranks but 2 GPUs") == 3 ]] || fail "3 ranks, 2 GPUs"
    prints "device 0 at 0000:01" "$MPIRUN" -n 1 env HIP_VISIBLE_DEVICES=0 "$2" : -n 1 env HIP_VISIBLE_DEVICES=1 "$2"
    prints "device 1 at 0000:00" "$MPIRUN" -n 2 env STANDIN_PARTITIONS=1 "$2"
    prints "has 2 ranks but 1 GPUs" "$MPIRUN" -n 2 env HIP_VISIBLE_DEVICES=1 "$2"
    ;;
esac
