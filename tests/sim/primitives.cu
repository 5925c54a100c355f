// CUB's block and warp primitives, checked against plain loops.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "kernel.cuh"

template <cub::BlockReduceAlgorithm ALGORITHM>
__device__ void reduce(const int *data, int count) {
    using Reduce = cub::BlockReduce<float, THREADS, ALGORITHM>;
    __shared__ typename Reduce::TempStorage storage;
    const float part = Reduce(storage).Sum(data[TID], count);
    __syncthreads();
    const float whole = Reduce(storage).Sum(data[TID]);
    assert(TID != 0 || (part == sum_of(data, 0, count) && whole == sum_of(data, 0, THREADS)));
}

KERNEL(block_reduce) {
    const int count = 41 + data[0] % 2;
    reduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(data, count);
    reduce<cub::BLOCK_REDUCE_RAKING>(data, count);
    reduce<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(data, count);
}

template <cub::BlockScanAlgorithm ALGORITHM>
__device__ void scan(const int *data) {
    using Scan = cub::BlockScan<int, THREADS, ALGORITHM>;
    __shared__ typename Scan::TempStorage storage;
    int before, total;
    Scan(storage).ExclusiveSum(data[TID], before, total);
    assert(before == sum_of(data, 0, TID) && total == sum_of(data, 0, THREADS));
}

KERNEL(block_scan) {
    scan<cub::BLOCK_SCAN_RAKING>(data);
    scan<cub::BLOCK_SCAN_WARP_SCANS>(data);
}

KERNEL(block_sort) {
    using Sort = cub::BlockRadixSort<int, THREADS, 1>;
    __shared__ typename Sort::TempStorage storage;
    int key[] = {data[TID]}, below = 0, equal = 0;
    Sort(storage).Sort(key);
    for (int i = 0; i < THREADS; i++) below += data[i] < key[0], equal += data[i] == key[0];
    assert(below <= TID && TID < below + equal);
}

KERNEL(block_load) {
    using Load = cub::BlockLoad<char, THREADS, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    __shared__ typename Load::TempStorage storage;
    char bytes[4];
    Load(storage).Load(reinterpret_cast<const char *>(data), bytes, 300, 7);
    assert(bytes[1] == (TID < 75 ? char(data[TID] >> 8) : 7));
}

// A width that is no power of two goes through shared memory.
template <int WIDTH>
__device__ void within_warps(const int *data) {
    using Reduce = cub::WarpReduce<int, WIDTH>;
    using Scan = cub::WarpScan<int, WIDTH>;
    __shared__ typename Reduce::TempStorage for_sum[THREADS / 32];
    __shared__ typename Scan::TempStorage for_scan[THREADS / 32];
    const int first = TID / 32 * 32;
    if (TID - first >= WIDTH) return;
    const int sum = Reduce(for_sum[TID / 32]).Sum(data[TID]);
    int so_far;
    Scan(for_scan[TID / 32]).InclusiveSum(data[TID], so_far);
    assert(so_far == sum_of(data, first, TID + 1) && (TID != first || sum == sum_of(data, first, first + WIDTH)));
}

KERNEL(warp_primitives) {
    within_warps<32>(data);
    within_warps<16>(data);
    within_warps<12>(data);
}
