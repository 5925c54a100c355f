// One LAMB step in two passes. The first advances the moments and sums the squares of the weights and of the update.
// The second works the update out again from the new moments, which moves no more bytes than storing it would, and
// needs no buffer.
#include "adam.cuh"
#include "squares.cuh"
#include "step.cuh"

struct Trust {
    float least, most;
    int always;

    DEVICE float ratio(float weights_norm, float update_norm, float decay) const {
        if ((decay == 0.0f && !always) || weights_norm == 0.0f || update_norm == 0.0f) return 1.0f;
        const float free = weights_norm / update_norm;
        const float lowered = most > 0.0f && free > most ? most : free;
        return lowered < least ? least : lowered;
    }
};

KERNEL(THREADS)
lamb_moments(const float *__restrict__ p, const T *__restrict__ g, float *__restrict__ m, float *__restrict__ v,
             Floats<2> *__restrict__ partials, Index count, Segments all, Step step, Adam rule) {
    with_chunk(Matrix(1, count, p, g, m, v), [&](auto chunk) {
        const auto ps = chunk.cache(p);
        const auto gs = chunk.cache(g);
        const auto ms = chunk.cache(m), vs = chunk.cache(v);
        if (step.is_skipped()) return;
        const float factor = step.gradient_factor();
        const Segments segments = all.in_chunk(count);

        const auto decay = chunk.cache([&](auto at) { return step.decay(segments, at) * ps(at); });
        const auto gradient = [&](auto at) { return rule.gradient(gs(at) * factor, decay(at)); };
        const auto new_m = chunk.cache([&](auto at) { return rule.next_m(ms(at), gradient(at)); });
        const auto new_v = chunk.cache([&](auto at) { return rule.next_v(vs(at), gradient(at)); });
        const auto update = chunk.cache([&](auto at) { return rule.update(new_m(at), new_v(at), decay(at)); });
        write_partial_squares(chunk, segments, partials, ps, update);
        chunk.each([&](auto at) {
            at.store(m, new_m(at));
            at.store(v, new_v(at));
        });
    });
}

KERNEL(MOST_THREADS)
lamb_rates(const Index *__restrict__ offsets, const Floats<2> *__restrict__ partials, float *__restrict__ rates,
           Step step, Trust trust, float lr) {
    if (step.is_skipped()) return;
    const Floats<2> squares = segment_squares(offsets, partials);
    if (threadIdx.x > 0) return;
    rates[blockIdx.x] = lr * trust.ratio(sqrtf(squares[0]), sqrtf(squares[1]), step.decay(blockIdx.x));
}

KERNEL(THREADS)
lamb_apply(float *__restrict__ p, T *__restrict__ g, const float *__restrict__ m, const float *__restrict__ v,
           T *__restrict__ p_copy, const float *__restrict__ rates, Index count, Segments all, Step step, Adam rule) {
    with_chunk(Matrix(1, count, p, g, m, v, p_copy), [&](auto chunk) {
        const auto ps = chunk.cache(p);
        const auto ms = chunk.cache(m), vs = chunk.cache(v);
        const bool skipped = step.is_skipped();
        const Segments segments = all.in_chunk(count);

        chunk.each([&](auto at) {
            auto weights = ps(at);
            if (!skipped) {
                weights -= segments.spread(rates, at) * rule.update(ms(at), vs(at), step.decay(segments, at) * weights);
                at.store(p, weights);
            }
            step.finish(at, weights, p_copy, g);
        });
    });
}
