#include <fusetune/reference.h>
#include <string.h>

void reference(const ft_args *args) {
    memcpy(ft_out(args, "y"), ft_in(args, "x"), sizeof(double) * (size_t)(ft_dim(args, "rows") * ft_dim(args, "cols")));
}
