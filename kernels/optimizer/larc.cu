// One step of SGD with layer-wise adaptive rates, in two passes: the norms of the weights and gradients, then the
// update.
#include "squares.cuh"
#include "step.cuh"

struct Trust {
    float coefficient, eps, lr;
    int clips;

    DEVICE float rate(float weights_norm, float gradient_norm, float decay) const {
        const float free = coefficient * weights_norm / (gradient_norm + decay * weights_norm + eps);
        if (!clips) return free;
        return free > lr ? 1.0f : free / lr;
    }
};

struct Momentum {
    float factor, direction_share;  // the second is 1 - dampening
    int starts, nesterov;

    DEVICE bool reads_buffer() const { return factor != 0.0f && !starts; }
};

KERNEL(THREADS)
larc_partials(const float *__restrict__ p, const T *__restrict__ g, Floats<2> *__restrict__ partials, Index count,
              Segments all, Step step) {
    with_chunk(Matrix(1, count, p, g), [&](auto chunk) {
        const auto ps = chunk.cache(p);
        const auto gs = chunk.cache(g);
        if (step.is_skipped()) return;
        const float factor = step.gradient_factor();
        write_partial_squares(chunk, all.in_chunk(count), partials, ps, [&](auto at) { return gs(at) * factor; });
    });
}

// A segment's direction is rates * (G + decays * p).
KERNEL(MOST_THREADS)
larc_rates(const Index *__restrict__ offsets, const Floats<2> *__restrict__ partials, float *__restrict__ rates,
           float *__restrict__ decays, Step step, Trust trust) {
    if (step.is_skipped()) return;
    const Floats<2> squares = segment_squares(offsets, partials);
    if (threadIdx.x > 0) return;
    const bool adapts = squares[0] != 0.0f && squares[1] != 0.0f;
    const float decay = step.decay(blockIdx.x);
    rates[blockIdx.x] = adapts ? trust.rate(sqrtf(squares[0]), sqrtf(squares[1]), decay) : 1.0f;
    decays[blockIdx.x] = adapts ? decay : 0.0f;
}

KERNEL(THREADS)
larc_apply(float *__restrict__ p, T *__restrict__ g, float *__restrict__ m, T *__restrict__ p_copy,
           const float *__restrict__ rates, const float *__restrict__ decays, Index count, Segments all, Step step,
           Momentum momentum, float lr) {
    with_chunk(Matrix(1, count, p, g, m, p_copy), [&](auto chunk) {
        const auto ps = chunk.cache(p);
        const auto gs = chunk.cache(g);
        const auto ms =
            chunk.cache([&](auto at) { return momentum.reads_buffer() ? at.load(m) : Floats<decltype(at)::width>{}; });
        const bool skipped = step.is_skipped();
        const float factor = step.gradient_factor();
        const Segments segments = all.in_chunk(count);

        chunk.each([&](auto at) {
            auto weights = ps(at);
            if (!skipped) {
                auto direction = segments.spread(rates, at) * (gs(at) * factor + segments.spread(decays, at) * weights);
                if (momentum.factor != 0.0f) {
                    const auto new_m =
                        momentum.starts ? direction : momentum.factor * ms(at) + momentum.direction_share * direction;
                    at.store(m, new_m);
                    direction = momentum.nesterov ? direction + momentum.factor * new_m : new_m;
                }
                weights -= lr * direction;
                at.store(p, weights);
            }
            step.finish(at, weights, p_copy, g);
        });
    });
}
