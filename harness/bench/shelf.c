#include "harness/bench/shelf.h"

enum { MOST_ITEMS = 8 };

/* What the shelf and a new allocation may take together. Well under half, as a check also needs the expected values,
 * and a new call's sets are counted from the memory that is free. */
static const double MOST_MEMORY_SHARE = 0.4;

typedef struct {
    Id key;
    Buffers *buffers;
} Item;

static GQueue items = G_QUEUE_INIT; /* the most recently used first */

static void drop_oldest(void) {
    Item *item = g_queue_pop_tail(&items);
    buffers_free(item->buffers);
    g_free(item);
}

static double bytes_held(void) {
    double bytes = 0;
    for (const GList *link = items.head; link; link = link->next)
        bytes += buffers_memory(((Item *)link->data)->buffers);
    return bytes;
}

Buffers *shelf_find(Id key) {
    for (GList *link = items.head; link; link = link->next) {
        const Item *item = link->data;
        if (!id_equal(item->key, key)) continue;
        g_queue_unlink(&items, link);
        g_queue_push_head_link(&items, link);
        return item->buffers;
    }
    return NULL;
}

void shelf_add(Id key, Buffers *buffers) {
    g_queue_push_head(&items, g_memdup2(&(Item){key, buffers}, sizeof(Item)));
    if (items.length > MOST_ITEMS) drop_oldest();
}

void shelf_make_room(double bytes) {
    while (items.length > 0 && bytes_held() + bytes > MOST_MEMORY_SHARE * (double)cuda.gpu.memory_bytes) drop_oldest();
}
