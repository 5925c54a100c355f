// One Adam step over every tensor in one launch. Unscaling, clipping, the skip, the 16-bit copy and clearing the
// gradient share its single pass. The segments matter only to the weight decay.
#include "../common/math.cuh"
#include "../common/strip.cuh"
#include "gradient_scale.cuh"
#include "segments.cuh"

// The manifest works these out in double.
struct Adam {
    float lr, beta1, one_minus_beta1, beta2, one_minus_beta2;
    float m_correction, root_correction;  // 1 / c1 and 1 / sqrt(c2)
    float eps;                            // over sqrt(c2) in the legacy mode

    template <int W>
    DEVICE Floats<W> update(const Floats<W> &m, const Floats<W> &v) const {
        return m * m_correction * fast_reciprocal(fast_sqrt(v) * root_correction + eps);
    }
};

enum DecayMode { DECAY_ADAMW, DECAY_L2 };

KERNEL(THREADS)
adam(const Index *__restrict__ offsets, const float *__restrict__ wd_scale, const float *__restrict__ grad_norm,
     const int *__restrict__ skip, float *__restrict__ p, T *__restrict__ g, float *__restrict__ m,
     float *__restrict__ v, T *__restrict__ p_copy, Index count, Index segment_count, Adam adam, GradientScale scale,
     float weight_decay, DecayMode decay_mode, bool zero_grad) {
    for_each_chunk(Matrix(1, count, p, g, m, v, p_copy), [&](auto chunk, Index begin, Index end) {
        const auto ps = chunk.cache(p), ms = chunk.cache(m), vs = chunk.cache(v);
        const auto gs = chunk.cache(g);
        const bool steps = !skip || *skip == 0;
        const float factor = scale.factor(grad_norm);
        const Segments all{offsets, 0, segment_count - 1};
        const Segments segments = wd_scale ? all.covering(begin, end) : all;

        chunk.each([&](auto at) {
            constexpr int W = decltype(at)::width;
            Floats<W> weights = ps(at);
            if (steps) {
                const auto shares = wd_scale ? segments.spread<W>(wd_scale, at.position) : splat<W>(1.0f);
                const auto decay = weight_decay * shares * weights;
                const auto gradient = decay_mode == DECAY_L2 ? gs(at) * factor + decay : gs(at) * factor;
                const auto new_m = adam.beta1 * ms(at) + adam.one_minus_beta1 * gradient;
                const auto new_v = adam.beta2 * vs(at) + adam.one_minus_beta2 * gradient * gradient;
                const auto update = adam.update(new_m, new_v);
                weights -= adam.lr * (decay_mode == DECAY_ADAMW ? update + decay : update);
                at.store(p, weights);
                at.store(m, new_m);
                at.store(v, new_v);
            }
            if (p_copy) at.store(p_copy, weights);
            if (zero_grad) at.store(g, splat<W>(0.0f));
        });
    });
}
