/* The faults planted in this folder's kernels. The FAULT param picks one, and reaches the kernel as an argument so that
 * one compile serves them all. Each row gives the op, the precisions in which the fault changes the result, and whether
 * it shows only on the simulator, as a race may never be lost on a GPU. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

enum { IN_F32 = 1, IN_F16 = 2, IN_BF16 = 4, IN_16_BITS = IN_F16 | IN_BF16, IN_ALL = IN_F32 | IN_16_BITS };
enum { ON_ANY_DEVICE, ON_SIMULATOR };

// clang-format off
#define PLANTED_FAULTS(X) \
    X(DOES_NOTHING,              norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(TAIL_NOT_SUMMED,           norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(TAIL_NOT_STORED,           norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(ODD_ROW_DROPPED,           norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(GRID_NOT_STRIDED,          norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(SUM_KEPT_BETWEEN_ROWS,     norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(ROW_IN_16_BITS,            norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(LAST_WARP_LEFT_OUT,        norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(SUM_IN_16_BITS,            norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(SQUARE_IN_F16,             norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(ONE_PASS_VARIANCE,         norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(UNBIASED_VARIANCE,         norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(WRONG_EPSILON,             norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(EPSILON_OUTSIDE_ROOT,      norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(EPSILON_BUILT_IN,          norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(COARSE_RSQRT,              norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(SAVES_STD_NOT_RSTD,        norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(TRUNCATES,                 norm,    IN_16_BITS, ON_ANY_DEVICE) \
    X(ROUNDS_TWICE,              norm,    IN_16_BITS, ON_ANY_DEVICE) \
    X(GAMMA_BY_THREAD,           norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(BETA_IGNORED,              norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(ABSENT_BETA_READ,          norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(ADDS_TO_OUTPUT,            norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(INPUT_OVERWRITTEN,         norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(STORE_PAST_END,            norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(STORE_BEFORE_START,        norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(LOAD_PAST_END,             norm,    IN_ALL,     ON_SIMULATOR)  \
    X(MISALIGNED_LOAD,           norm,    IN_ALL,     ON_ANY_DEVICE) \
    X(NO_BARRIER_BEFORE_READ,    norm,    IN_ALL,     ON_SIMULATOR)  \
    X(NO_BARRIER_BEFORE_REUSE,   norm,    IN_ALL,     ON_SIMULATOR)  \
    X(NO_WARP_SYNC,              norm,    IN_ALL,     ON_SIMULATOR)  \
    X(SHARED_NEVER_WRITTEN,      norm,    IN_ALL,     ON_SIMULATOR)  \
    X(DIVERGENT_BARRIER,         norm,    IN_ALL,     ON_SIMULATOR)  \
    X(ENDLESS_LOOP,              norm,    IN_ALL,     ON_SIMULATOR)  \
    X(MAX_NOT_SUBTRACTED,        softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(MAX_STARTS_AT_ZERO,        softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(PADDING_COUNTED,           softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(DEAD_ROW_IS_NAN,           softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(MASK_AS_MINUS_10000,       softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(NAN_SWALLOWED,             softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(SCALE_IGNORED,             softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(EPSILON_IN_DENOMINATOR,    softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(EXP_IN_16_BITS,            softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(SHORT_LOG2E,               softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(SMALL_RESULTS_FLUSHED,     softmax, IN_ALL,     ON_ANY_DEVICE) \
    X(STATE_NOT_STORED,          step,    IN_ALL,     ON_ANY_DEVICE) \
    X(STALE_STATE_USED,          step,    IN_ALL,     ON_ANY_DEVICE) \
    X(STATE_IN_BF16,             step,    IN_ALL,     ON_ANY_DEVICE) \
    X(EDGE_UPDATED_TWICE,        step,    IN_ALL,     ON_ANY_DEVICE) \
    X(SCRATCH_TAKEN_FOR_ZERO,    step,    IN_ALL,     ON_ANY_DEVICE) \
    X(LAST_PARTIAL_DROPPED,      step,    IN_ALL,     ON_ANY_DEVICE) \
    X(OLD_OUTPUT_THROUGH_MAX,    step,    IN_ALL,     ON_ANY_DEVICE) \
    X(FLAG_NEVER_LOWERED,        step,    IN_ALL,     ON_ANY_DEVICE) \
    X(DIFFERS_FROM_RUN_TO_RUN,   step,    IN_ALL,     ON_ANY_DEVICE) \
    X(TRAPS,                     step,    IN_ALL,     ON_ANY_DEVICE)
// clang-format on

#define FAULT_NAME(name, op, precisions, device) name,
typedef enum { NO_FAULT, PLANTED_FAULTS(FAULT_NAME) FAULT_COUNT } Fault;
#undef FAULT_NAME

#endif
