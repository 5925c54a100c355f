// A thread block's share of a head: TILE rows that it owns, and the live rows of the other kind, which stream past
// through two stages of shared memory. grid.x is B * H * ceil(L / TILE). Dynamic shared memory holds the two Stages
// and then the own tiles.
#pragma once

#include "softmax.cuh"
#include "walk.cuh"

// A step's rows of two tensors: k and v, or q and dy with their statistics.
struct Stage {
    StepTile first, second;
    Statistics *statistics;
};

// Dropout on a step's pairs, drawn once for several uses.
template <Own O>
struct StepDropout {
    const Dropout &dropout;
    PairBits<O> kept;

    DEVICE Pairs operator()(Pairs pairs) const {
        if (dropout.threshold == 0) return pairs;
        kept.apply(pairs, [&](float value, bool keep) { return keep ? value * dropout.scale : 0.0f; });
        return pairs;
    }
};

template <Own O>
class Tile {
public:
    const Head head;
    const int first, width;

    // A causal head's last queries and first keys have the most work, so they start first.
    explicit DEVICE Tile(const Attention &call)
        : head(call, blockIdx.x / tiles(call) / call.heads, blockIdx.x / tiles(call) % call.heads),
          first(TILE * (O == Own::queries ? tiles(call) - 1 - blockIdx.x % tiles(call) : blockIdx.x % tiles(call))),
          width(EXACT ? HEAD : call.width) {}

    // A lane's i-th row among the B * H * L. One past the end of the head stands for its last.
    DEVICE Index row(int i) const { return head.first_row + min(first + int(row_of(i)), head.call.length - 1); }

    // Whether this lane is the one to write a value for that row.
    DEVICE bool leads(int i) const { return lane() % QUAD == 0 && first + int(row_of(i)) < head.call.length; }

    // Starts to copy the own rows of a tensor into own tile `number`. They are there in and after for_each_step.
    DEVICE OwnTile hold(const T *tensor, int number) const {
        const OwnTile tile = {reinterpret_cast<T *>(shared() + 2 * STAGE_BYTES) + number * OwnTile::elements};
        for_each_chunk<TILE>([&](u32 row, u32 column) { copy_in(tile.at(row, column), tensor, first + row, column); });
        return tile;
    }

    // Calls f(step, stage) for each step, while the next one is on its way.
    template <class F>
    DEVICE void for_each_step(const T *a, const T *b, const Statistics *statistics, F f) const {
        Walk<O> walk(head, first);
        Step step = {};
        int filling = 0;
        do {
            const Step coming = walk.next();
            end_batch_of_copies();
            wait_for_all_but<0>();
            __syncthreads();  // `step` has landed for everyone, and everyone is done with the one before
            if (coming.any) fill(stage(filling), coming, a, b, statistics);
            filling ^= 1;
            if (step.any) f(step, stage(filling));
            step = coming;
        } while (step.any);
    }

    // Dead pairs get -inf.
    DEVICE Pairs scores(OwnTile own, StepTile other, const Step &step) const {
        Pairs pairs = dot_products(own, other, width);
        unrolled<LANE_ROWS>([&](int i) { pairs.row[i] = scores_of(pairs.row[i], head.call.scale); });
        if (step.all) return pairs;

        PairBits<O> live;
        live.find(first, step,
                  [&](int query, int key) { return head.allowed_keys(query, key) & head.visible_keys(key); });
        live.apply(pairs, [](float score, bool is_live) { return is_live ? score : -INF; });
        return pairs;
    }

    DEVICE StepDropout<O> dropout(const Step &step) const {
        StepDropout<O> drop = {head.call.dropout};
        if (drop.dropout.threshold == 0) return drop;
        drop.kept.find(first, step, [&](int query, int key) { return head.kept_keys(query, key); });
        return drop;
    }

    // A lane's results are only two wide, so they pass through an own tile that is no longer needed.
    DEVICE void write(T *tensor, const Results &results, OwnTile spare) const {
        __syncwarp();
        unrolled<LANE_ROWS * Results::lane_columns / 2>([&](int n) {
            const int i = n % LANE_ROWS, j = n / LANE_ROWS * 2;
            store(spare.at(row_of(i), column_of(j) / CHUNK * CHUNK) + column_of(j) % CHUNK,
                  Floats<2>{results.row[i][j], results.row[i][j + 1]});
        });
        __syncthreads();
        for_each_chunk<TILE>(
            [&](u32 row, u32 column) { copy_out(spare.at(row, column), tensor, first + row, column); });
    }

private:
    static constexpr int CHUNK = OwnTile::chunk, CHUNKS = OwnTile::chunks;
    static constexpr int STAGE_BYTES = STEP * (2 * HEAD * sizeof(T) + (O == Own::keys ? sizeof(Statistics) : 0));

    static DEVICE u32 tiles(const Attention &call) { return ceil_div(u32(call.length), TILE); }

    static DEVICE char *shared() {
        extern __shared__ __align__(128) char memory[];
        return memory;
    }

    static DEVICE Stage stage(int number) {
        T *rows = reinterpret_cast<T *>(shared() + number * STAGE_BYTES);
        return {{rows}, {rows + StepTile::elements}, reinterpret_cast<Statistics *>(rows + 2 * StepTile::elements)};
    }

    // Shares out the 16-byte chunks of a tile. Whole warps call f(row, column).
    template <int Rows, class F>
    static DEVICE void for_each_chunk(F f) {
        constexpr int ROWS_AT_ONCE = THREADS / CHUNKS;
        static_assert(Rows % ROWS_AT_ONCE == 0);
#pragma unroll(EXACT ? Rows / ROWS_AT_ONCE : 1)
        for (u32 row = 0; row < Rows; row += ROWS_AT_ONCE) f(row + threadIdx.x / CHUNKS, threadIdx.x % CHUNKS * CHUNK);
    }

    DEVICE bool moves_in_chunks(const T *tensor) const {
        return EXACT || (width % CHUNK == 0 && is_aligned<CHUNK>(tensor));
    }

    // What lies outside the head becomes zeros.
    DEVICE void copy_in(T *chunk, const T *tensor, int row, int column) const {
        const bool present = row < head.call.length && (EXACT || column < width);
        const T *source = tensor + head.first_row * width + (present ? Index(row) * width + column : 0);
        if (moves_in_chunks(tensor)) return copy_async(chunk, source, present);

        store_packed(chunk, Packed<T, CHUNK>{});
#pragma unroll 1
        for (int i = 0; present && i < min(width - column, CHUNK); i++)
            store_packed(chunk + i, load_packed<1>(source + i));
    }

    DEVICE void copy_out(const T *chunk, T *tensor, int row, int column) const {
        if (row >= head.call.length || column >= width) return;
        T *target = tensor + (head.first_row + row) * width + column;
        if (moves_in_chunks(tensor)) return store_unsplit(target, load_packed<CHUNK>(chunk));
#pragma unroll 1
        for (int i = 0; i < min(width - column, CHUNK); i++) store_packed(target + i, load_packed<1>(chunk + i));
    }

    DEVICE void fill(Stage stage, const Step &step, const T *a, const T *b, const Statistics *statistics) const {
        for_each_chunk<STEP>([&](u32 row, u32 column) {
            const int source = step.source_row(row);
            copy_in(stage.first.at(row, column), a, source, column);
            copy_in(stage.second.at(row, column), b, source, column);
        });
        if constexpr (O == Own::keys) {
            unrolled<ceil_div(STEP, THREADS)>([&](int turn) {
                const u32 row = turn * THREADS + threadIdx.x;
                const int source = min(step.source_row(row), head.call.length - 1);
                if (row < STEP) copy_async(stage.statistics + row, statistics + head.first_row + source, true);
            });
        }
    }
};
