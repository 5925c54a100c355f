// The forward and backward sums over a lattice's paths, as logarithms to base 2.
//
// They reach thousands, while the gradient needs their differences to 1e-6, so they are doubles. Only additions are
// done in double: the correction in log_add is under 1, and a float holds it.
#pragma once

#include "../common/math.cuh"
#include "lattice.cuh"

// Of the two ways out of a cell: a blank leads to the next frame, and the label to the next label.
template <class Value>
struct alignas(2 * sizeof(Value)) Exits {
    Value blank, label;
};

// In a manifest: [{"ptr": "exits"}, {"ptr": "arrivals"}, {"ptr": "onwards"}, {"ptr": "totals"}, {"ptr": "borders"}].
struct Workspace {
    Exits<float> *exits;     // each exit's own probability
    double *arrivals;        // alpha
    Exits<double> *onwards;  // of taking each exit and going on to the end; together they make beta
    double *totals;          // beta(0, 0) of each utterance
    double *borders;         // [B][2][L]: what one panel hands to the next
};

// Where a cell is in the workspace: by anti-diagonal, so that a step of the walk reads and writes neighbours. The
// diagonals wrap round, which leaves no gaps.
DEVICE int place_of(const Lattice &lattice, int t, int u) {
    return lattice.first + u32(t + u) % u32(lattice.frames) * lattice.labels + u;
}

// log2(2^a + 2^b). NaN spreads, and two impossible paths make an impossible one.
DEVICE double log_add(double a, double b) {
    const float lead = a == b ? 0.0f : float(a - b);
    return (lead > 0.0f ? a : b) + fast_log2(1.0f + fast_exp2(-fabsf(lead)));
}

constexpr int MOST_WALKERS = 1024;

// A block's walk over a panel of blockDim.x labels, an anti-diagonal at each step. A thread stays with one label, so
// one neighbour is its own last result and the other comes through shared memory. The backward walk sees the lattice
// mirrored, which makes both go from (0, 0) with growing coordinates.
template <bool Backward>
class Walk {
public:
    DEVICE Walk(const Lattice &lattice, const Workspace &workspace, double *border, int first_label)
        : lattice(lattice), workspace(workspace), border(border), label(first_label + threadIdx.x) {
        const int last_diagonal = lattice.frames + lattice.labels - 2;
        diagonal = u32(Backward ? last_diagonal - first_label : first_label) % u32(lattice.frames);
        steps = lattice.frames + min(lattice.labels - first_label, int(blockDim.x)) - 1;
        along = label == 0 ? 0.0 : -INF;
    }

    // Gives the thread's last result, which after the backward walk's last label is beta(0, 0).
    DEVICE double run() {
        extern __shared__ double memory[];
        double *const handed[2] = {memory, memory + blockDim.x};  // used in turn, so that one barrier a step is enough
        Cell ahead[DEPTH];
#pragma unroll
        for (Cell &cell : ahead) cell = fetch_next();
#pragma unroll 1
        for (int step = 0; step < steps; step += DEPTH) {
            Cell cells[DEPTH];
#pragma unroll
            for (int i = 0; i < DEPTH; i++) cells[i] = ahead[i];
#pragma unroll
            for (Cell &cell : ahead) cell = fetch_next();
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                const Cell &cell = cells[i];
                if (cell.place >= 0) {
                    const double across = visit(cell, threadIdx.x ? handed[i % 2][threadIdx.x - 1] : cell.from_border);
                    handed[(i + 1) % 2][threadIdx.x] = across;
                    if (threadIdx.x == blockDim.x - 1) border[step + i - threadIdx.x] = across;
                }
                __syncthreads();
            }
        }
        return along;
    }

private:
    static constexpr int DEPTH = 4;  // cells that load while as many are visited; even, like the turns of `handed`

    struct Cell {
        int place;  // negative if the thread has no cell on this diagonal
        Exits<float> exits;
        double from_border;
    };

    const Lattice &lattice;
    const Workspace &workspace;
    double *border;
    int label, steps;
    int frame = -int(threadIdx.x), diagonal;  // of the next cell to fetch
    double along;                             // what the thread's last cell hands to the next frame

    DEVICE Cell fetch_next() {
        Cell cell{-1, {}, -INF};
        if (frame >= 0 && lattice.holds(frame, label)) {
            cell.place = lattice.first + diagonal * lattice.labels + (Backward ? lattice.labels - 1 - label : label);
            cell.exits = workspace.exits[cell.place];
            if (threadIdx.x == 0 && label > 0) cell.from_border = border[frame];
        }
        frame++;
        if constexpr (Backward) {
            diagonal = (diagonal == 0 ? lattice.frames : diagonal) - 1;
        } else {
            diagonal = diagonal + 1 == lattice.frames ? 0 : diagonal + 1;
        }
        return cell;
    }

    // Takes what the last label's cell hands over, and gives the same for the next label's.
    DEVICE double visit(const Cell &cell, double across) {
        if constexpr (Backward) {
            const Exits<double> onward{along + cell.exits.blank, across + cell.exits.label};
            if (gridDim.y > 1) workspace.onwards[cell.place] = onward;
            return along = log_add(onward.blank, onward.label);
        } else {
            const double arrival = log_add(along, across);
            workspace.arrivals[cell.place] = arrival;
            along = arrival + cell.exits.blank;
            return arrival + cell.exits.label;
        }
    }
};

// Block (b, 0) walks utterance b backward, which gives the loss, and block (b, 1) forward, which only the gradient
// needs.
KERNEL(MOST_WALKERS) loss_paths(Batch batch, Workspace workspace, float *__restrict__ loss) {
    const int b = blockIdx.x;
    const Lattice lattice = batch[b];
    double *border = workspace.borders + (2 * Index(b) + blockIdx.y) * batch.most_frames;
#pragma unroll 1
    for (int first = 0; first < lattice.labels; first += blockDim.x) {
        if (blockIdx.y == 1) {
            Walk<false>(lattice, workspace, border, first).run();
            continue;
        }
        const double total = Walk<true>(lattice, workspace, border, first).run();
        if (first + threadIdx.x == lattice.labels - 1) {
            workspace.totals[b] = total;
            loss[b] = -float(total) * LN_2;
        }
    }
}
