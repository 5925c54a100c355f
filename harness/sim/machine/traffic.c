/* Sectors and bank conflicts. */
#include "harness/sim/machine/span.h"

enum { WIDE_BYTES = 16, BANK_COUNT = 32, BANK_BYTES = 4, PASS_BYTES = BANK_COUNT * BANK_BYTES };

/* An aligned access never straddles two sectors. */
static u32 distinct_sectors(const Span *span) {
    const u64 first = span->lowest / SECTOR_BYTES, range = divide_up(span->end, SECTOR_BYTES) - first;
    if (span->consecutive || range == 1) return range;
    if (range <= 64) {
        u64 seen = 0;
        EACH_LANE(lane) seen |= UINT64_C(1) << (span->offsets.lane[lane] / SECTOR_BYTES - first);
        return count_ones(seen);
    }
    Row sectors;
    EACH_LANE(lane) sectors.lane[lane] = span->offsets.lane[lane] / SECTOR_BYTES;
    u32 count = 0;
    for (LaneMask left = span->lanes; left; count++) left &= ~lanes_equal(sectors.lane, sectors.lane[lowest_one(left)]);
    return count;
}

static void note_cached(const Access *access, const Span *span, Allocation *allocation, Direction direction) {
    const size_t origin = span->base - allocation->pages.data;
    if (span->consecutive || span->end - span->lowest == access->bytes) {
        allocation_note_cached(allocation, direction, origin + span->lowest, origin + span->end);
        return;
    }
    EACH_LANE_IN(lane, span->lanes) {
        const size_t at = origin + span->offsets.lane[lane];
        allocation_note_cached(allocation, direction, at, at + access->bytes);
    }
}

void traffic_count_global(Warp *warp, const Access *access, const Span *span, Allocation *allocation, Intent intent) {
    u64 *tally = warp->block->tally.of;
    const bool cached = allocation->cached_sectors[READ] != NULL;
    const u64 bytes = (u64)distinct_sectors(span) * SECTOR_BYTES;
    tally[GLOBAL_ACCESSES] += (span->lanes & warp->active & -warp->active) != 0;
    tally[MEMORY_PASSES] += divide_up(bytes, PASS_BYTES);
    for (Direction direction = READ; direction < DIRECTIONS; direction++) {
        if (!(intent & (direction == READ ? INTENT_READ : INTENT_WRITE))) continue;
        allocation_note_touch(allocation, direction);
        if (cached)
            note_cached(access, span, allocation, direction);
        else
            tally[direction == READ ? BYTES_READ : BYTES_WRITTEN] += bytes;
    }
    if (cached) return;
    const u64 requested = (u64)count_ones(span->lanes) * access->bytes;
    tally[BYTES_REQUESTED] += requested;
    if (access->bytes >= WIDE_BYTES) tally[BYTES_REQUESTED_WIDE] += requested;
    warp->loading |= intent & INTENT_READ;
}

/* The most distinct addresses that these lanes have in one bank. A wide access takes a group of banks as one. */
static u32 passes_for(const Span *span, LaneMask lanes, u32 unit) {
    const u32 shift = lowest_one(unit), last_bank = PASS_BYTES / unit - 1;
    u32 addresses[BANK_COUNT][LANES];
    u8 depth[BANK_COUNT] = {0};
    u32 passes = 0;
    EACH_LANE_IN(lane, lanes) {
        const u32 address = span->offsets.lane[lane] >> shift, bank = address & last_bank;
        u32 seen = 0;
        while (seen < depth[bank] && addresses[bank][seen] != address) seen++;
        if (seen == depth[bank]) addresses[bank][depth[bank]++] = address;
        passes = larger(passes, depth[bank]);
    }
    return passes;
}

/* One pass serves a warp's words, a half warp's 8-byte accesses or a quarter warp's 16-byte accesses. */
void traffic_count_shared(Warp *warp, const Access *access, const Span *span) {
    u64 *tally = warp->block->tally.of;
    const u32 unit = larger(access->bytes, BANK_BYTES), phase_lanes = PASS_BYTES / unit;
    if (span->consecutive || span->end - span->lowest / unit * unit <= PASS_BYTES) {
        tally[MEMORY_PASSES] += divide_up(span->end - span->lowest, PASS_BYTES);
        return;
    }
    for (u32 first = 0; first < LANES; first += phase_lanes) {
        const u32 passes = passes_for(span, span->lanes & low_bits(phase_lanes) << first, unit);
        tally[MEMORY_PASSES] += passes;
        tally[BANK_CONFLICTS] += passes - (passes > 0);
    }
}
