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
    Dropout dropout;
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
    Head head;
    int first, width;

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
#pragma unroll(EXACT ? TILE / RUN : 1)
        for (int run = 0; run < TILE; run += RUN) copy_run(from_row(tile, run), tensor, first + run + chunk_row());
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
        copy_out(tensor, spare);
    }

private:
    static constexpr int CHUNK = OwnTile::chunk, CHUNKS = OwnTile::chunks, ROWS_AT_ONCE = THREADS / CHUNKS;
    static constexpr int RUN = ROWS_AT_ONCE > STRIP ? ROWS_AT_ONCE : STRIP;  // in it, a thread's rows are evenly spaced
    static_assert(STEP % RUN == 0 && TILE % RUN == 0);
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

    // The block moves ROWS_AT_ONCE rows in 16-byte chunks, and this is the thread's place in them.
    static DEVICE u32 chunk_row() { return threadIdx.x / CHUNKS % ROWS_AT_ONCE; }
    static DEVICE u32 chunk_column() { return threadIdx.x % CHUNKS * CHUNK; }

    DEVICE bool moves_in_chunks(const T *tensor) const {
        return EXACT || (width % CHUNK == 0 && is_aligned<CHUNK>(tensor));
    }

    // Fills a run of rows. `row` is the row of the head for this thread's first. What lies past L or D becomes zeros.
    template <class AnyTile>
    DEVICE void copy_run(AnyTile run, const T *tensor, int row) const {
        const T *source = tensor + head.first_row * width + chunk_column() + u64(u32(row)) * u32(width);
        const int rows_left = EXACT || chunk_column() < width ? head.call.length - row : 0;
#pragma unroll(EXACT ? RUN / ROWS_AT_ONCE : 1)
        for (int down = 0; down < RUN; down += ROWS_AT_ONCE) {
            T *chunk = from_row(run, down / 8 * 8).at(down % 8 + chunk_row(), chunk_column());
            if (moves_in_chunks(tensor)) {
                copy_async(chunk, source + down * width, down < rows_left);
            } else {
                store_packed(chunk, Packed<T, CHUNK>{});
                if (down < rows_left) copy_elements(chunk, source + down * width);
            }
        }
    }

    DEVICE void copy_elements(T *target, const T *source) const {
#pragma unroll 1
        for (int i = 0; i < min(width - int(chunk_column()), CHUNK); i++)
            store_packed(target + i, load_packed<1>(source + i));
    }

    DEVICE void copy_out(T *tensor, OwnTile tile) const {
        const int rows = EXACT || chunk_column() < width ? head.call.length - first : 0;
        T *corner = tensor + (head.first_row + first) * width + chunk_column();
#pragma unroll(EXACT ? TILE / ROWS_AT_ONCE : 1)
        for (int down = 0; down < TILE; down += ROWS_AT_ONCE) {
            const int row = down + chunk_row();
            if (row >= rows) return;
            if (moves_in_chunks(tensor)) {
                store_unsplit(corner + row * width, load_packed<CHUNK>(tile.at(row, chunk_column())));
            } else {
                copy_elements(corner + row * width, tile.at(row, chunk_column()));
            }
        }
    }

    DEVICE void fill(Stage stage, const Step &step, const T *a, const T *b, const Statistics *statistics) const {
#pragma unroll(EXACT ? STRIPS : 1)
        for (int run = 0; run < STEP; run += RUN) {
            const int row = step.source_row(run + chunk_row());
            copy_run(from_row(stage.first, run), a, row);
            copy_run(from_row(stage.second, run), b, row);
        }
        if constexpr (O == Own::keys) {
            unrolled<ceil_div(STEP, THREADS)>([&](int turn) {
                const u32 row = turn * THREADS + threadIdx.x;
                const int source = min(step.source_row(row), head.call.length - 1);
                if (row < STEP) copy_async(stage.statistics + row, statistics + head.first_row + source, true);
            });
        }
    }
};
