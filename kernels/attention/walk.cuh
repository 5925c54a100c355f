// The strips of the other kind that have a live pair with a block's own rows, gathered into steps. So a step is full
// however thinly its strips are spread, and dead ones cost only a look at the layout. Every warp finds the same steps.
#pragma once

#include "patch.cuh"

// Lane l knows where strip l % 4 begins; one that is left empty begins at L.
struct Step {
    int start;
    bool any, all;  // of its pairs are live

    // Which row of the head a row of the step is. The whole warp must call it.
    DEVICE int source_row(u32 row) const { return __shfl_sync(WHOLE_WARP, start, row / STRIP) + row % STRIP; }
};

template <Own O>
class Walk {
public:
    DEVICE Walk(const Head &head, int first_own)
        : head(head),
          own(head.span(first_own, TILE)),
          scanned(O == Own::keys && head.call.causal ? own.first : 0),
          end(O == Own::queries && head.call.causal ? own.last + 1 : head.call.length),
          own_keys(O == Own::keys ? visibility(head.visible_keys(own.first + lane() % (TILE / STRIP) * STRIP))
                                  : Coverage{}) {}

    DEVICE Step next() {
        Step step = {head.call.length, false, true};
#pragma unroll 1
        for (int strip = 0; strip < STRIPS; strip++) {
            while (!pending && scanned < end) scan();
            if (!pending) return {step.start, step.any, false};
            const int found = __ffs(pending) - 1;
            pending &= pending - 1;
            if (lane() % QUAD == strip) step.start = scanned - (WARP - found) * STRIP;
            step.any = true;
            step.all &= whole >> found & 1;
        }
        return step;
    }

private:
    Head head;
    Span own;
    int scanned, end;
    Coverage own_keys;
    u32 pending = 0, whole = 0;  // a bit for each of the 32 strips before `scanned`

    static DEVICE Coverage visibility(u32 keys) {
        return {bool(__any_sync(WHOLE_WARP, keys != 0)), bool(__all_sync(WHOLE_WARP, keys == WHOLE_STRIP))};
    }

    DEVICE Coverage cover(int start) const {
        const Span strip = head.span(start, STRIP);
        if constexpr (O == Own::queries) {
            const u32 keys = head.visible_keys(start);
            return head.cover(own, strip) & Coverage{keys != 0, keys == WHOLE_STRIP};
        } else {
            return head.cover(strip, own) & own_keys & Coverage{true, start + STRIP <= end};
        }
    }

    DEVICE void scan() {
        const int start = scanned + lane() * STRIP;
        const Coverage coverage = start < end ? cover(start) : Coverage{};
        pending = __ballot_sync(WHOLE_WARP, coverage.any);
        whole = __ballot_sync(WHOLE_WARP, coverage.all);
        scanned += WARP * STRIP;
    }
};

// A bit for each of a warp's Pairs. They are worked out 16 keys at a time, whichever kind is owned, since that is how
// layouts and random words run: for each band, lane l has the queries l / 4 and l / 4 + 8 where it meets strip l % 4.
template <Own O>
class PairBits {
public:
    // keys(query, first_key) gives the bits of a strip of keys.
    template <class F>
    DEVICE void find(int first_own, const Step &step, F keys) {
        unrolled<BANDS>([&](int band) {
            const int own = first_own + band_start(band);
            const int query = (O == Own::queries ? own : step.start) + lane() / QUAD;
            word[band] = 0;
#pragma unroll 1
            for (int half = 0; half < 2; half++) {
                word[band] |= keys(query + 8 * half, O == Own::queries ? step.start : own) << (STRIP * half);
            }
        });
    }

    // Sets each value to f(value, its bit).
    template <class F>
    DEVICE void apply(Pairs &pairs, F f) const {
        unrolled<BANDS * STRIPS>([&](int square) {
            const int band = square / STRIPS, strip = square % STRIPS;
            const u32 bits[] = {fetch(band, strip, 0), fetch(band, strip, 1)};
            unrolled<8>([&](int n) {
                const int down = n / 4, across = n / 2 % 2, odd = n % 2;
                const int bit = O == Own::queries ? STRIP * down + 8 * across : STRIP * across + 8 * down;
                float &value = pairs.row[2 * band + down][4 * strip + n % 4];
                value = f(value, bits[odd] & 1u << bit);
            });
        });
    }

private:
    u32 word[BANDS] = {};

    // The bits of this lane's even or odd columns in one square, at the positions 0, 8, 16 and 24.
    DEVICE u32 fetch(int band, int strip, int odd) const {
        const u32 row = lane() / QUAD, column = column_of(odd);
        const u32 query = O == Own::queries ? row : column, key = O == Own::queries ? column : row;
        return __shfl_sync(WHOLE_WARP, word[band], query * QUAD + strip) >> key;
    }
};
