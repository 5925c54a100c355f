// The softmax of a query's scores, which arrive a few at a time. Scores are in bits: scale * log2(e) * q.k.
#pragma once

#include "../common/math.cuh"
#include "../common/reduce.cuh"

// Stands for the maximum of no scores. With -inf, subtracting it from a dead pair's -inf would give NaN.
constexpr float LOWEST = -0x1.fffffep127f;

// Never fused with the subtraction of the maximum: what that would leave of a huge score overflows the exponential.
template <int W>
DEVICE Floats<W> scores_of(const Floats<W> &products, float scale) {
    return generate<W>([&](int i) { return __fmul_rn(products[i], scale * LOG2_E); });
}

// What the backward pass needs of a query. `top` and `log_total` stay apart, since a huge one would swallow the other.
struct alignas(16) Statistics {
    float top, log_total;
    float delta;  // the sum of P * dP over the keys, which is also dy.y
    float padding;

    template <class Value>
    DEVICE Value probability(const Value &score) const {
        return fast_exp2(score - top - log_total);
    }

    template <class Value>
    DEVICE Value score_gradient(const Value &p, const Value &dp, float scale) const {
        return p * (dp - delta) * scale;
    }
};

// `Lanes` neighbouring lanes share the query, and make every call together.
template <int Lanes>
class OnlineSoftmax {
public:
    // Turns scores into weights. Returns the factor by which whatever was summed with earlier weights must shrink.
    template <int W>
    DEVICE float weigh(Floats<W> &scores) {
        const float raised = warp_reduce<Lanes>(Max{}(top, maximum(scores)), Max{});
        const float decay = fast_exp2(top - raised);
        scores = fast_exp2(scores - raised);
        own_total = own_total * decay + sum(scores);
        top = raised;
        return decay;
    }

    // What turns weights into probabilities; 0 for a query with no live key.
    DEVICE float normaliser() const {
        const float all = total();
        return all == 0.0f ? 0.0f : fast_reciprocal(all);
    }

    DEVICE float log_sum_exp() const { return (top + fast_log2(total())) * LN_2; }

    // From this lane's sum of weight * dP.
    DEVICE Statistics statistics(float weighted) const {
        const float delta = warp_reduce<Lanes>(weighted, Add{}) * normaliser();
        return {top, fast_log2(Max{}(total(), 1.0f)), delta};
    }

private:
    float top = LOWEST, own_total = 0.0f;

    DEVICE float total() const { return warp_reduce<Lanes>(own_total, Add{}); }
};
