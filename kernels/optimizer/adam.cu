// One Adam step over every tensor in one launch. Unscaling, clipping, the skip, the 16-bit copy and clearing the
// gradient share its single pass. The segments matter only to the weight decay.
#include "adam.cuh"
#include "step.cuh"

KERNEL(THREADS)
adam(float *__restrict__ p, T *__restrict__ g, float *__restrict__ m, float *__restrict__ v, T *__restrict__ p_copy,
     Index count, Segments all, Step step, Adam rule, float lr) {
    with_chunk(Matrix(1, count, p, g, m, v, p_copy), [&](auto chunk) {
        const auto ps = chunk.cache(p), ms = chunk.cache(m), vs = chunk.cache(v);
        const auto gs = chunk.cache(g);
        const bool skipped = step.is_skipped();
        const float factor = step.gradient_factor();
        const Segments segments = step.wd_scale ? all.in_chunk(count) : all;

        chunk.each([&](auto at) {
            auto weights = ps(at);
            if (!skipped) {
                const auto decay = step.decay(segments, at) * weights;
                const auto gradient = rule.gradient(gs(at) * factor, decay);
                const auto new_m = rule.next_m(ms(at), gradient), new_v = rule.next_v(vs(at), gradient);
                weights -= lr * rule.update(new_m, new_v, decay);
                at.store(p, weights);
                at.store(m, new_m);
                at.store(v, new_v);
            }
            step.finish(at, weights, p_copy, g);
        });
    });
}
