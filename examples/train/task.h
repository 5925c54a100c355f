/* A made-up task: four utterances, and a model that must learn their transcripts by heart.
 *
 * The model has a vector of logits f for each frame and another, g, for each label position. They stand in for an
 * encoder's and a predictor's outputs, and lie side by side in one flat buffer. */
#ifndef TASK_H
#define TASK_H

#include <math.h>
#include <stdint.h>

enum { UTTERANCES = 4, FRAMES = 12, POSITIONS = 6, CLASSES = 29, BLANK = 0 };
enum { F_SIZE = UTTERANCES * FRAMES * CLASSES, G_SIZE = UTTERANCES * POSITIONS * CLASSES, WEIGHTS = F_SIZE + G_SIZE };
enum { TENSORS = 2, STEPS = 30 };

static const int64_t TENSOR_OFFSETS[TENSORS + 1] = {0, F_SIZE, WEIGHTS};

/* The lattices are packed. The third transcript is empty. */
enum { CELLS = 12 * 6 + 9 * 4 + 5 * 1 + 11 * 5 };
static const int64_t F_LEN[UTTERANCES] = {12, 9, 5, 11};
static const int64_t G_LEN[UTTERANCES] = {6, 4, 1, 5};
static const int64_t Y_LEN[UTTERANCES] = {5, 3, 0, 4};
static const int64_t CELL_OFFSETS[UTTERANCES + 1] = {0, 72, 108, 113, CELLS};
static const int64_t TRANSCRIPTS[UTTERANCES][POSITIONS - 1] = {{8, 5, 12, 12, 15}, {7, 16, 21}, {0}, {20, 21, 14, 5}};

/* Too large for f16 on purpose: the first steps overflow and are skipped, and each halves it. */
static const double FIRST_LOSS_SCALE = 65536;

static const double WEIGHT_DECAY = 0.01, MAX_GRAD_NORM = 5;
static const double ADAM_LR = 0.2, LAMB_LR = 0.1, LARC_LR = 0.5, LARC_TRUST = 0.02, LARC_MOMENTUM = 0.9;

static inline float first_weight(int i) { return (float)(sin((double)i * i) / 2); }

#endif
