// Kernels whose counts can be worked out on paper, and pairs that differ in one respect.
#define KERNEL(name) extern "C" __global__ void name(const float *in, float *out, int n)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(strided) { out[INDEX] = in[INDEX * n]; }
KERNEL(shifted) { out[INDEX] = in[INDEX + n]; }
KERNEL(atomic_sum) { atomicAdd(out, in[0] / (1 + blockIdx.x)); }
KERNEL(scattered) { out[INDEX * n % (gridDim.x * blockDim.x)] = 1; }
KERNEL(scaled_by_row) { out[INDEX] *= in[threadIdx.x]; }

KERNEL(copy_vectors) { reinterpret_cast<float4 *>(out)[INDEX] = reinterpret_cast<const float4 *>(in)[INDEX]; }

KERNEL(copy_scalars) {
    const float *from = in + 4 * INDEX;
    reinterpret_cast<float4 *>(out)[INDEX] = {from[0], from[1], from[2], from[3]};
}

KERNEL(copy_reading_twice) {
    const float4 first = __ldcg(reinterpret_cast<const float4 *>(in) + INDEX);
    const float4 second = __ldcv(reinterpret_cast<const float4 *>(in) + INDEX + n);
    reinterpret_cast<float4 *>(out)[INDEX] = {first.x, first.y, second.z, second.w};
}

template <class Word>
__device__ void through_banks(const float *in, float *out, int stride) {
    __shared__ Word shared[32 * 33];
    Word *own = &shared[threadIdx.x % 32 * stride];
    if (threadIdx.x < 32) *own = reinterpret_cast<const Word *>(in)[blockIdx.x];
    __syncthreads();
    reinterpret_cast<Word *>(out)[INDEX] = *own;
}

KERNEL(word_banks) { through_banks<float>(in, out, n); }
KERNEL(vector_banks) { through_banks<float4>(in, out, n); }

// A block reads as much of its row as a causal mask leaves; the pattern repeats every n blocks.
KERNEL(causal) {
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i <= blockIdx.x % n; i += 32) sum += in[i + threadIdx.x];
    out[INDEX] = sum;
}

KERNEL(rest_left_to_the_last_block) {
    out[INDEX] = in[INDEX];
#pragma unroll 1
    for (int i = 0; blockIdx.x == gridDim.x - 1 && i < n; i++) out[INDEX] += in[i * blockDim.x + threadIdx.x];
}
