/* Memory that is freed all at once, and lists that grow in it. */
#ifndef SIM_BASE_ARENA_H
#define SIM_BASE_ARENA_H

#include <stddef.h>

typedef struct {
    struct Chunk *newest;
    size_t used, capacity;
} Arena;

/* Zeroed, and aligned for a row of lanes. */
void *arena_alloc(Arena *arena, size_t bytes);
char *arena_text(Arena *arena, const char *text, size_t length);
void arena_free(Arena *arena);

#define arena_array(arena, Item, count) ((Item *)arena_alloc(arena, sizeof(Item) * (count)))

#define LIST(Item)              \
    struct {                    \
        Item *items;            \
        size_t count, capacity; \
    }

/* Appends an item and gives its address, which holds until the next push. */
#define list_push(arena, list)                                                                                  \
    ((list)->items = arena_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items), \
     &(list)->items[(list)->count++])

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_bytes);

/* Returns its argument, or ends the process if the host had no memory for the simulator's own bookkeeping. */
void *must_have(void *allocated);

#endif
