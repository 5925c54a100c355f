// Tensor-core instructions. The kernels that take fragments leave their layout to the host.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cuda/std/type_traits>

using namespace nvcuda::wmma;

// Each thread has four words of each of A, B and C, of which an instruction uses the first few.
#define MMA(name, instruction, operands)                                                    \
    extern "C" __global__ void name(const uint4 *all_a, const uint4 *all_b, uint4 *all_c) { \
        const uint4 a = all_a[threadIdx.x], b = all_b[threadIdx.x];                         \
        uint4 &c = all_c[threadIdx.x];                                                      \
        asm("mma.sync.aligned." instruction " " operands ";"                                \
            : "+r"(c.x), "+r"(c.y), "+r"(c.z), "+r"(c.w)                                    \
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));                  \
    }

#define DEEP "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}"
#define SHALLOW "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}"

MMA(f16_k16, "m16n8k16.row.col.f32.f16.f16.f32", DEEP)
MMA(f16_k8, "m16n8k8.row.col.f32.f16.f16.f32", SHALLOW)
MMA(bf16_k16, "m16n8k16.row.col.f32.bf16.bf16.f32", DEEP)
MMA(bf16_k8, "m16n8k8.row.col.f32.bf16.bf16.f32", SHALLOW)
MMA(tf32_k8, "m16n8k8.row.col.f32.tf32.tf32.f32", DEEP)
MMA(tf32_k4, "m16n8k4.row.col.f32.tf32.tf32.f32", SHALLOW)
MMA(f16_k16_into_f16, "m16n8k16.row.col.f16.f16.f16.f16", "{%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1}")

#define LDMATRIX(name, modifiers)                                                               \
    extern "C" __global__ void name(uint4 *data) {                                              \
        __shared__ uint4 rows[32];                                                              \
        uint4 &own = data[threadIdx.x], *row = &rows[threadIdx.x * 5 % 32];                     \
        *row = own;                                                                             \
        __syncwarp();                                                                           \
        asm volatile("ldmatrix.sync.aligned.m8n8." modifiers ".shared.b16 {%0,%1,%2,%3}, [%4];" \
                     : "=r"(own.x), "=r"(own.y), "=r"(own.z), "=r"(own.w)                       \
                     : "r"(unsigned(__cvta_generic_to_shared(row)))                             \
                     : "memory");                                                               \
    }

LDMATRIX(load_tiles, "x4")
LDMATRIX(load_transposed_tiles, "x4.trans")

// C += A * B with NVIDIA's own header. All three are row-major floats of 16 by 16 outside; inside, lines are padded.
template <class Factor, class Stored, class Sum, int K, bool A_BY_ROWS, bool B_BY_ROWS>
__device__ void product(const float *a, const float *b, float *c) {
    constexpr int LINE = 24;
    using LayoutA = cuda::std::conditional_t<A_BY_ROWS, row_major, col_major>;
    using LayoutB = cuda::std::conditional_t<B_BY_ROWS, row_major, col_major>;
    __shared__ __align__(32) Stored shared_a[16 * LINE], shared_b[16 * LINE];
    __shared__ __align__(32) Sum shared_c[16 * LINE];
    for (int i = threadIdx.x; i < 256; i += 32) {
        const int by_rows = i / 16 * LINE + i % 16, by_columns = i % 16 * LINE + i / 16;
        shared_a[A_BY_ROWS ? by_rows : by_columns] = a[i];
        shared_b[B_BY_ROWS ? by_rows : by_columns] = b[i];
        shared_c[by_rows] = c[i];
    }
    __syncwarp();
    fragment<accumulator, 16, 16, K, Sum> sum;
    load_matrix_sync(sum, shared_c, LINE, mem_row_major);
    for (int k = 0; k < 16; k += K) {
        fragment<matrix_a, 16, 16, K, Factor, LayoutA> left;
        fragment<matrix_b, 16, 16, K, Factor, LayoutB> right;
        load_matrix_sync(left, shared_a + (A_BY_ROWS ? k : k * LINE), LINE);
        load_matrix_sync(right, shared_b + (B_BY_ROWS ? k * LINE : k), LINE);
        mma_sync(sum, left, right, sum);
    }
    __syncwarp();
    store_matrix_sync(shared_c, sum, LINE, mem_col_major);
    __syncwarp();
    for (int i = threadIdx.x; i < 256; i += 32) c[i] = shared_c[i % 16 * LINE + i / 16];
}

#define WMMA(name, ...) \
    extern "C" __global__ void name(const float *a, const float *b, float *c) { product<__VA_ARGS__>(a, b, c); }

WMMA(wmma_f16, half, half, float, 16, true, false)
WMMA(wmma_f16_into_f16, half, half, half, 16, false, true)
WMMA(wmma_bf16, __nv_bfloat16, __nv_bfloat16, float, 16, true, true)
WMMA(wmma_tf32, precision::tf32, float, float, 8, false, false)
