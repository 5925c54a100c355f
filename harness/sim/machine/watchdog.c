#include "harness/sim/machine/watchdog.h"

#include <inttypes.h>

#include "harness/sim/machine/memory.h"

enum { STEPS_BETWEEN_LOOKS = 1 << 12, BASE_BUDGET = 1 << 29, STEPS_PER_ACCESS = 1 << 8, BYTES_PER_ACCESS = 32 };

Watchdog watchdog_start(void) { return (Watchdog){.next_look = STEPS_BETWEEN_LOOKS}; }

static u64 hash_path(const Warp *warp, const Path *path, u64 hash) {
    const Image *image = warp->block->launch->image;
    hash = hash_step(hash_step(hash, (uintptr_t)path->at), join_words(path->lanes, path->state));
    const size_t rows =
        path->depth ? (size_t)(path->depth + 1) * image->window_rows : image->kernel->steering_registers;
    for (size_t row = 0; row < rows; row++) {
        EACH_LANE_IN(lane, path->lanes) hash = hash_step(hash, warp->registers[row].lane[lane]);
    }
    return hash;
}

static u64 hash_state(const Block *block) {
    const Image *image = block->launch->image;
    u64 hash = image->kernel->steered_by_memory || image->max_depth > 1 ? block->changes : 0;
    for (const Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        for (u32 i = 0; i < warp->path_count; i++)
            hash = hash_path(warp, &warp->paths[i], hash_step(hash, warp->paths[i].rested));
    return hash;
}

/* Brent's way to find a cycle: remember the state at each look whose number is a power of two. */
static bool has_repeated(Watchdog *watchdog, const Block *block) {
    const u64 hash = hash_state(block);
    if (watchdog->looks > 0 && hash == watchdog->remembered) return true;
    if (count_ones(++watchdog->looks) == 1) watchdog->remembered = hash;
    return false;
}

static u64 budget(const Block *block) {
    const u64 enough_accesses = memory_in_use(block->launch->image->device) / BYTES_PER_ACCESS;
    return BASE_BUDGET + STEPS_PER_ACCESS * smaller(block->tally.of[GLOBAL_ACCESSES], enough_accesses);
}

/* The warp with the path that ran longest is the one to blame. */
static Warp *busiest_warp(Block *block, u32 *lane) {
    Warp *busiest = block->warps;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        if (warp->path_count && (!busiest->path_count || warp->time.weight > busiest->time.weight)) busiest = warp;
    *lane = lowest_one(busiest->active & busiest->live ? busiest->active & busiest->live : busiest->live);
    return busiest;
}

static bool has_divided_warp(const Block *block) {
    for (u32 i = 0; i < block->warp_count; i++)
        if (block->warps[i].path_count > 1) return true;
    return false;
}

bool watchdog_look(Watchdog *watchdog, Block *block) {
    if (block->steps < watchdog->next_look || block->live_threads == 0) return true;
    watchdog->next_look = block->steps + STEPS_BETWEEN_LOOKS * (u64)block->warp_count;
    u32 lane = 0;
    Warp *warp = busiest_warp(block, &lane);
    if (block->steps > budget(block))
        warp_fault(warp, lane, CUDA_ERROR_LAUNCH_TIMEOUT, "endless loop: not done after %" PRIu64 " instructions",
                   block->steps);
    if (!has_repeated(watchdog, block)) return true;

    /* Lanes may be spinning on a lock that another lane of their warp holds, and which has not been given a turn. */
    if (!block->take_turns && has_divided_warp(block)) {
        block->take_turns = true;
        watchdog->looks = 0;
        return true;
    }
    /* It may be waiting for a block that is not in the sample. */
    if (block->launch->mode == FTSIM_SAMPLED && block->launch->image->hears_other_blocks) return false;
    warp_fault(warp, lane, CUDA_ERROR_LAUNCH_TIMEOUT, "endless loop: nothing that could end it changes any more");
}
