// A softmax over classes, held against a label. The label's exponential is kept apart from those of its rivals: as its
// probability nears 1, the loss and the gradient are the rivals' small sum, which 1 - p would round away.
#pragma once

#include "exponentials.cuh"

constexpr Index NO_LABEL = -1;

// The target distribution. In a manifest: [{"f32": "at_label"}, {"f32": "1 - at_label"}, {"f32": "elsewhere"}].
struct Target {
    float at_label, off_label, elsewhere;
};

// Which of the W classes from `first` on is the label: a number outside [0, W) if none is.
template <int W>
DEVICE int place_of(Index label, Index first) {
    return u64(label - first) < W ? int(label - first) : -1;
}

template <int W>
DEVICE Floats<W> replaced(const Floats<W> &values, int place, float value) {
    return generate<W>([&](int i) { return i == place ? value : values[i]; });
}

struct Prediction {
    float top;     // the largest score
    float chosen;  // the label's, or -inf without a label
    float rivals;  // the sum of exp(x - top) over the other classes
    float share;   // 1 / the sum over all of them

    Prediction() = default;

    DEVICE Prediction(float top, float chosen, float rivals)
        : top(top), chosen(chosen), rivals(rivals), share(fast_reciprocal(rivals + own())) {}

    template <class Value>
    DEVICE Value probability(const Value &scores) const {
        return exponential(scores, top, LOG2_E) * share;
    }

    // The label's probability less its target.
    DEVICE float label_error(const Target &target) const {
        return rivals < own() ? target.off_label - rivals * share : own() * share - target.at_label;
    }

    // The probabilities less the target, for classes of which number `place` is the label.
    template <int W>
    DEVICE Floats<W> errors(const Floats<W> &probabilities, int place, const Target &target) const {
        const Floats<W> as_rivals = probabilities - target.elsewhere;
        return place < 0 ? as_rivals : replaced(as_rivals, place, label_error(target));
    }

    // `gaps` is the sum of target.elsewhere * (top - x) over the rivals.
    DEVICE float cross_entropy(const Target &target, float gaps) const {
        const float log_total = log1pf((Max{}(rivals, own()) - 1.0f) + fminf(rivals, own()));
        return log_total + gaps + (target.at_label > 0.0f ? target.at_label * (top - chosen) : 0.0f);
    }

private:
    DEVICE float own() const { return exponential(chosen, top, LOG2_E); }
};

// What one thread has seen of the scores, in a single pass. `Sum` must be double if the pass has no bound.
template <class Sum>
class Tally {
public:
    // Each rival's gap below the top counts `gap_weight` times.
    DEVICE explicit Tally(float gap_weight = 0.0f) : gap_weight(gap_weight) {}

    // Number `place` of the scores is the label's, unless it is negative.
    template <int W>
    DEVICE void add(const Floats<W> &scores, int place) {
        raise(Max{}(top, maximum(scores)));
        Floats<W> counted = scores;
        if (place >= 0) {
#pragma unroll
            for (int i = 0; i < W; i++) chosen = i == place ? scores[i] : chosen;
            counted = replaced(scores, place, -INF);
        }
        rivals += sum(exponential(counted, top, LOG2_E));
        if (gap_weight > 0.0f) {
            gaps += dot(replaced(top - scores, place, 0.0f), splat<W>(gap_weight));
            weight += gap_weight * (place < 0 ? W : W - 1);
        }
    }

    // Joins the tallies of a Group's threads.
    template <class Threads>
    DEVICE Prediction predict() {
        raise(Threads::maximum(top));
        return {top, Threads::maximum(chosen), Threads::sum(float(rivals))};
    }

    // After predict.
    template <class Threads>
    DEVICE float total_gaps() const {
        return gap_weight > 0.0f ? Threads::sum(float(gaps)) : 0.0f;
    }

private:
    float gap_weight;
    float top = LOWEST;  // finite, since -inf less -inf would be NaN
    float chosen = -INF;
    Sum rivals = 0, gaps = 0, weight = 0;

    DEVICE void raise(float higher) {
        rivals *= exponential(top, higher, LOG2_E);
        if (gap_weight > 0.0f && weight > 0) gaps += weight * (higher - top);
        top = higher;
    }
};

template <class AnyRow, class Scores>
DEVICE Tally<RowSum> tally_row(const AnyRow &row, const Scores &scores, Index label, float gap_weight = 0.0f) {
    Tally<RowSum> tally(gap_weight);
    row.each([&](auto at) { tally.add(scores(at), place_of<at.width>(label, at.column)); });
    return tally;
}
