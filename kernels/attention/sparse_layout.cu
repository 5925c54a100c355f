// A warp for each row of a layout. Whatever the kind, a row is a local range, the global blocks and some random picks.
#include "../common/random.cuh"
#include "../common/reduce.cuh"

enum Kind { DENSE, FIXED, VARIABLE, BIGBIRD, BSLONGFORMER };

constexpr Index DEFAULT_WINDOW = 4;

struct Range {
    Index begin, end;

    DEVICE bool has(Index i) const { return begin <= i && i < end; }
};

struct Pattern {
    const Index *windows, *globals;
    Index window_count, global_count;
    Kind kind;
    int blocks, causal, horizontal;
    Index local_blocks, global_blocks, patterns, reach, random_blocks;
    Random random;

    DEVICE Range local(int i) const {
        if (kind == DENSE) return {0, blocks};
        if (kind == FIXED) return repeating_window(0, local_blocks, i);
        if (kind == VARIABLE) return windows ? listed_window(i) : repeating_window(0, DEFAULT_WINDOW, i);
        return {i - reach, i + reach + 1};
    }

    DEVICE bool is_global(Index head, int j) const {
        if (kind == DENSE) return false;
        if (kind == BIGBIRD) return j < global_blocks;
        if (kind == FIXED) return is_fixed_global(head, j);
        if (!globals) return j == 0;
        for (Index i = 0; i < global_count; i++) {
            if (Range{globals[2 * i], globals[2 * i + 1]}.has(j)) return true;
        }
        return false;
    }

    DEVICE bool has_global_rows() const { return horizontal || kind == BIGBIRD || kind == BSLONGFORMER; }

    DEVICE Index picks() const { return kind == VARIABLE || kind == BIGBIRD ? random_blocks : 0; }

    // Orders a row's candidates by their random words, and ties by column.
    DEVICE u64 rank(Index row, int j) const { return u64(random.words<1>(row * blocks + j).item[0]) << 32 | j; }

    // The candidates that rank below this are picked.
    DEVICE u64 cutoff(Index row, int candidates) const {
        if (picks() >= candidates) return ~0ull;
        u64 bound = 0;
        for (int pick = 0; pick < picks(); pick++) {
            u64 least = ~0ull;
            for (int j = threadIdx.x % WARP; j < candidates; j += WARP) {
                const u64 own = rank(row, j);
                if (own >= bound) least = min(least, own);
            }
            bound = warp_reduce(least, [](u64 a, u64 b) { return min(a, b); }) + 1;
        }
        return bound;
    }

private:
    static DEVICE Range repeating_window(Index first, Index size, int i) {
        const Index begin = i - (i - first) % size;
        return {begin, begin + size};
    }

    DEVICE Range listed_window(int i) const {
        Index begin = 0, number = 0;
        while (number + 1 < window_count && windows[number] <= i - begin) begin += windows[number++];
        return repeating_window(begin, min(windows[number], Index(blocks)), i);
    }

    // A last window that is too short for its global blocks has the layout's last ones.
    DEVICE bool is_fixed_global(Index head, int j) const {
        const Index place = local_blocks - (1 + head % patterns) * global_blocks;
        const Index latest = blocks - global_blocks, last_window = repeating_window(0, local_blocks, blocks - 1).begin;
        return Range{place, place + global_blocks}.has(j % local_blocks) ||
               (last_window + place > latest && j >= latest);
    }
};

KERNEL(WARPS *WARP) sparse_layout(u8 *__restrict__ layout, Index rows, Pattern pattern) {
    const Index row = Index(blockIdx.x) * WARPS + threadIdx.x / WARP, head = row / pattern.blocks;
    if (row >= rows) return;
    const int i = row % pattern.blocks, candidates = pattern.causal ? i + 1 : pattern.blocks;
    const bool global_row = pattern.has_global_rows() && pattern.is_global(head, i);
    const Range local = pattern.local(i);
    const u64 cutoff = pattern.cutoff(row, candidates);

    for (int j = threadIdx.x % WARP; j < pattern.blocks; j += WARP) {
        const bool picked = cutoff > 0 && pattern.rank(row, j) < cutoff;
        const bool live = global_row || local.has(j) || picked || pattern.is_global(head, j);
        layout[row * pattern.blocks + j] = live && j < candidates;
    }
}
