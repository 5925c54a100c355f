#include "attention.h"
#include "attention_inputs.h"

void reference(const ft_args *args) { attend(args, ft_out(args, "y"), ft_out(args, "lse")); }
