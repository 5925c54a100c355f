#include "harness/sim/ptx/scope.h"

#include <ctype.h>
#include <stdlib.h>

/* A hash trie: each level branches on two more bits of the name's hash. */
struct Binding {
    struct Binding *children[4];
    const char *name;
    bool is_range;
    Symbol symbol;
};

static struct Binding *const *locate(struct Binding *const *link, const char *name, size_t length, bool is_range) {
    u64 hash = is_range;
    for (size_t i = 0; i < length; i++) hash = hash_step(hash, (u8)name[i]);
    for (; *link; link = &(*link)->children[hash % 4], hash /= 4)
        if ((*link)->is_range == is_range && !strncmp((*link)->name, name, length) && !(*link)->name[length]) break;
    return link;
}

Scope *scope_new(Arena *arena, Scope *outer) {
    Scope *scope = arena_array(arena, Scope, 1);
    scope->outer = outer;
    scope->depth = outer ? outer->depth + 1 : 0;
    return scope;
}

bool scope_define(Arena *arena, Scope *scope, const char *name, Symbol symbol) {
    struct Binding **link = (struct Binding **)locate(&scope->root, name, strlen(name), symbol.range > 0);
    if (*link) return false;
    *link = arena_array(arena, struct Binding, 1);
    **link = (struct Binding){.name = name, .is_range = symbol.range > 0, .symbol = symbol};
    return true;
}

bool scope_find(const Scope *scope, const char *name, Symbol *symbol) {
    const size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && isdigit((u8)name[stem - 1])) stem--;
    const u64 number = stem < length ? strtoull(name + stem, NULL, 10) : UINT64_MAX;

    for (; scope; scope = scope->outer) {
        const struct Binding *exact = *locate(&scope->root, name, length, false);
        const struct Binding *found = exact ? exact : *locate(&scope->root, name, stem, true);
        if (!found || (!exact && number >= found->symbol.range)) continue;
        *symbol = found->symbol;
        if (!exact) symbol->index += number * registers_for(symbol->type);
        return true;
    }
    return false;
}
