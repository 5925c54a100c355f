// Right kernels that lean on the compiler and the toolkit's libraries. Each works on one block of THREADS ints, and
// checks itself against a plain loop with assert.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "kernel.cuh"

namespace cg = cooperative_groups;

KERNEL(tiles) {
    const cg::thread_block block = cg::this_thread_block();
    const auto eight = cg::tiled_partition<8>(block);
    const int first = TID / 8 * 8;
    assert(cg::reduce(eight, data[TID], cg::plus<int>()) == sum_of(data, first, first + 8));
    assert(cg::inclusive_scan(eight, data[TID]) == sum_of(data, first, TID + 1));
    assert(eight.shfl(data[TID], 3) == data[first + 3]);
    assert(eight.shfl_down(TID, 2) == (TID % 8 < 6 ? TID + 2 : TID));
    assert(eight.ballot(TID % 2) == 0xaa);
    block.sync();
}

KERNEL(wide_tiles) {
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    for (int round = 0; round < 3; round++)
        assert(cg::reduce(tile, data[TID], cg::plus<int>()) == sum_of(data, TID / 64 * 64, TID / 64 * 64 + 64));
}

KERNEL(coalesced) {
    if (TID % 3 != 0) return;
    const cg::coalesced_group group = cg::coalesced_threads();
    assert(group.shfl(TID, group.thread_rank()) == TID);
    assert(cg::reduce(group, 1, cg::plus<int>()) == group.size());
}

KERNEL(votes) {
    assert(__match_any_sync(~0U, TID % 4) == 0x11111111U << TID % 4);
    assert(__match_any_sync(~0U, (long long)(TID % 2) << 40) == 0x55555555U << TID % 2);
    int same;
    assert(__match_all_sync(~0U, TID / 32, &same) == ~0U && same);
    assert(__match_all_sync(~0U, TID, &same) == 0 && !same);
    assert(__reduce_add_sync(~0U, data[TID]) == sum_of(data, TID / 32 * 32, TID / 32 * 32 + 32));
    assert(__reduce_min_sync(~0U, TID % 32 - 5) == -5 && __reduce_max_sync(~0U, TID % 32 - 5U) == ~0U);
    assert(__any_sync(~0U, TID % 32 == 7) && !__all_sync(~0U, TID % 32 != 7) && __uni_sync(~0U, TID < 32));
    assert(__shfl_up_sync(~0U, TID, 3, 16) == (TID % 16 >= 3 ? TID - 3 : TID));
    assert(__shfl_xor_sync(~0U, TID * 1e10, 5) == (TID ^ 5) * 1e10);
    assert(__syncthreads_count(TID % 4 == 0) == THREADS / 4);
    assert(__syncthreads_or(TID == 77) && !__syncthreads_and(TID != 77));
}

// The two halves of a warp meet at different instructions.
KERNEL(shuffle_in_branches) {
    int partner;
    if (TID % 2)
        asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // odd" : "=r"(partner) : "r"(TID));
    else
        asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // even" : "=r"(partner) : "r"(-TID));
    assert(partner == (TID % 2 ? 1 - TID : TID + 1));
}

struct Triple {
    char tag;
    double weight;
    int values[3];
};

__noinline__ __device__ Triple rotated(Triple in, int by) {
    return {char(in.tag + 1), in.weight * 2, {in.values[by % 3], in.values[(by + 1) % 3], in.values[(by + 2) % 3]}};
}

__noinline__ __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__noinline__ __device__ int twice(int x) { return 2 * x; }
__noinline__ __device__ int square(int x) { return x * x; }
__device__ int (*table[])(int) = {twice, square, fibonacci};

struct Shape {
    __device__ virtual int sides() const { return 0; }
};
struct Square : Shape {
    __device__ int sides() const override { return 4; }
};
__noinline__ __device__ int sides_of(const Shape &shape) { return shape.sides(); }

KERNEL(calls) {
    const int series[] = {0, 1, 1, 2, 3, 5, 8, 13}, n = TID % 8;
    assert(table[TID % 3](n) == (TID % 3 == 0 ? 2 * n : TID % 3 == 1 ? n * n : series[n]));
    const Triple out = rotated({-3, 0.25 * TID, {TID, TID + 1, TID + 2}}, TID);
    assert(out.tag == -2 && out.weight == 0.5 * TID && out.values[0] == TID + TID % 3);
    assert((TID % 2 ? sides_of(Square()) : sides_of(Shape())) == TID % 2 * 4);
}

__constant__ short primes[] = {2, 3, 5, -7};
__device__ float halves[4] = {0.5F, 1.5F};
__device__ const char *words[] = {"left", "right"};

__noinline__ __device__ int bump(int *anywhere) { return ++*anywhere; }

KERNEL(spaces) {
    __shared__ int shared[THREADS];
    int local[5] = {10, 11, 12, 13, 14};
    shared[TID] = 20;
    data[TID] = 30;
    int *pointer = TID % 3 == 0 ? &local[TID % 5] : TID % 3 == 1 ? &shared[TID] : &data[TID];
    assert(bump(pointer) == (TID % 3 == 0 ? 11 + TID % 5 : TID % 3 == 1 ? 21 : 31));
    assert(__isLocal(pointer) + 2 * __isShared(pointer) + 3 * __isGlobal(pointer) == TID % 3 + 1);
    assert(primes[TID % 4] == (TID % 4 == 3 ? -7 : TID % 4 == 2 ? 5 : TID % 4 + 2));
    assert(halves[TID % 4] == (TID % 4 < 2 ? TID % 4 + 0.5F : 0) && words[TID % 2][1] == (TID % 2 ? 'i' : 'e'));
}

KERNEL(indexed_branch) {
    int taken;
    asm("{ targets: .branchtargets A, B, C; brx.idx %1, targets;"
        "A: mov.s32 %0, 10; bra END; B: mov.s32 %0, 11; bra END; C: mov.s32 %0, 12; END: }"
        : "=r"(taken)
        : "r"(TID % 3));
    assert(taken == 10 + TID % 3);
}

KERNEL(atomics) {
    __shared__ int count, least;
    __shared__ unsigned wrapped;
    __shared__ unsigned long long bits;
    __shared__ double total;
    __shared__ __half2 pair;
    __shared__ unsigned short swapped[2];
    if (TID == 0) count = least = wrapped = bits = total = swapped[0] = swapped[1] = 0, pair = __floats2half2_rn(0, 0);
    __syncthreads();
    atomicAdd(&count, 2);
    atomicMin(&least, 5 - TID);
    atomicInc(&wrapped, 9);
    atomicOr(&bits, 1ULL << TID % 64);
    atomicAdd(&total, 0.5);
    atomicAdd(&pair, __floats2half2_rn(1, -2));
    const bool first = atomicCAS(&swapped[1], (unsigned short)0, (unsigned short)7) == 0;
    assert(__syncthreads_count(first) == 1 && swapped[0] == 0 && swapped[1] == 7);
    assert(count == 2 * THREADS && least == 6 - THREADS && wrapped == THREADS % 10 && bits == ~0ULL);
    assert(total == THREADS / 2 && __low2float(pair) == THREADS && __high2float(pair) == -2 * THREADS);
}

// Lanes of one warp take a lock from one another, which needs each to get its turn.
KERNEL(lock) {
    __shared__ int held, count;
    if (TID == 0) held = count = 0;
    __syncthreads();
    while (atomicCAS(&held, 0, 1) != 0) continue;
    __threadfence_block();
    count++;
    __threadfence_block();
    atomicExch(&held, 0);
    __syncthreads();
    assert(count == THREADS);
}

KERNEL(pairs) {
    const float x = data[TID] % 16;
    const __half2 half = __hfma2(__floats2half2_rn(x, -x), __floats2half2_rn(2, 3), __floats2half2_rn(1, 1));
    assert(__low2float(half) == 2 * x + 1 && __high2float(half) == 1 - 3 * x);
    const __nv_bfloat162 brain =
        __hmax2(__floats2bfloat162_rn(x, -x) * __floats2bfloat162_rn(2, 4), __float2bfloat162_rn(-8));
    assert(__low2float(brain) == fmaxf(2 * x, -8) && __high2float(brain) == fmaxf(-4 * x, -8));
    assert(__hlt2_mask(__floats2half2_rn(x, x), __floats2half2_rn(99, -99)) == 0xffff);
    assert(fabsf(__low2float(h2exp(__float2half2_rn(x / 8))) / expf(x / 8) - 1) < 1e-3F);
    assert(float(__nv_fp8_e4m3(x)) == x && float(__nv_fp8_e4m3(1e6F + x)) == 448 &&
           float(__nv_fp8_e5m2(x * 0 + 3)) == 3);
}

KERNEL(packed_bytes) {
    const int a = data[TID] * 0x01234567U, b = data[THREADS - 1 - TID] * 0x089abcdfU;
    int dot = 5;
    unsigned difference = 0, distance = 0, equal = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const int x = (signed char)(a >> shift), y = (signed char)(b >> shift);
        dot += x * y;
        difference |= (max(-128, min(127, x - y)) & 0xffU) << shift;
        distance |= (unsigned)abs((x & 0xff) - (y & 0xff)) << shift;
        equal |= (x == y ? 0xffU : 0) << shift;
    }
    assert(__dp4a(a, b, 5) == dot && __vsubss4(a, b) == difference);
    assert(__vabsdiffu4(a, b) == distance && __vcmpeq4(a, b) == equal);
    assert(__vsadu4(a, b) == __dp4a(distance, 0x01010101U, 0U));
}

extern "C" __global__ void prints(int count) {
    if (TID < count) printf("%d: %s %5.2f %lld %#x %c%%\n", TID, words[TID], 1.5F + TID, -1LL << 40, 255, 'a' + TID);
}
