#include "harness/sim/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/sim/base/bits.h"

enum { CHUNK_BYTES = 32 << 10, ROW_ALIGNMENT = 64, WORD_ALIGNMENT = 8, FIRST_CAPACITY = 4 };

struct Chunk {
    struct Chunk *older;
    _Alignas(ROW_ALIGNMENT) char data[];
};

void *must_have(void *allocated) {
    if (allocated) return allocated;
    fputs("the simulated GPU ran out of host memory\n", stderr);
    abort();
}

void *arena_alloc(Arena *arena, size_t bytes) {
    size_t start = round_up(arena->used, bytes >= ROW_ALIGNMENT ? ROW_ALIGNMENT : WORD_ALIGNMENT);
    if (!arena->newest || start + bytes > arena->capacity) {
        arena->capacity = round_up(larger(bytes, CHUNK_BYTES), ROW_ALIGNMENT);
        struct Chunk *chunk = must_have(aligned_alloc(ROW_ALIGNMENT, sizeof *chunk + arena->capacity));
        chunk->older = arena->newest;
        arena->newest = chunk;
        start = 0;
    }
    arena->used = start + bytes;
    return memset(arena->newest->data + start, 0, bytes);
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        struct Chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (count < *capacity) return items;
    *capacity = count ? 2 * count : FIRST_CAPACITY;
    void *grown = arena_alloc(arena, *capacity * item_bytes);
    return count ? memcpy(grown, items, count * item_bytes) : grown;
}
