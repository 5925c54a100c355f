#define FUSETUNE_IMPLEMENTATION
#include "tuned.h"
