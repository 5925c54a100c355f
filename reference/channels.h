/* Where a channel's values lie in a tensor of either layout. */
#ifndef REFERENCE_CHANNELS_H
#define REFERENCE_CHANNELS_H

#include <fusetune/reference.h>

typedef struct {
    int64_t channels;
    int64_t count; /* of values in a channel */
    int64_t run;   /* how many of them lie side by side */
} Layout;

static inline Layout layout_of(const ft_args *args) {
    const int64_t size = ft_dim(args, "S");
    return (Layout){ft_dim(args, "C"), ft_dim(args, "N") * size, ft_attr_is(args, "layout", "nchw") ? size : 1};
}

/* The offset of value i of channel c. */
static inline int64_t place(Layout layout, int64_t c, int64_t i) {
    return (i / layout.run * layout.channels + c) * layout.run + i % layout.run;
}

#endif
