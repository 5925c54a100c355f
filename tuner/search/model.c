#include "tuner/search/model.h"

#include <math.h>
#include <string.h>

/* Points are worked on in blocks, one to a lane, in loops of fixed length that the compiler turns into vector code. */
enum { LANES = 16 };
#define FOR_LANES(lane) _Pragma("GCC unroll 4") for (int(lane) = 0; (lane) < LANES; (lane)++)

typedef struct {
    float at[LANES];
} Lanes;

static const float TAIL = 4;            /* of the covariance: see `similarity` */
static const float OFFSET_VARIANCE = 1; /* of a constant that is added to every score */
static const float START_NOISE = 0.015F;
static const float LEAST_NOISE = 0.002F;   /* keeps the factor well conditioned in float */
static const float SCALE_PRIOR_POINTS = 4; /* the scores' scale starts as if this many points had shown it to be 1 */
static const float LEAST_VARIANCE = 1e-6F;

/* A weight climbs the likelihood by the sign of its gradient alone, in steps of its logarithm (Rprop). */
static const float START_STEP = 0.3F, LEAST_STEP = 0.05F, MOST_STEP = 0.5F, STEP_GROWTH = 1.2F;

typedef struct {
    float value, start, step;
    float gradient, last_gradient; /* of the log likelihood, by `value` */
} Weight;

struct Model {
    int feature_count, term_count;
    Term *terms;
    Weight *weights; /* one for each term */
    Weight noise;

    float *points;
    int count, scored;
    float residuals[MODEL_CAPACITY];              /* scores less the expected trends */
    float factor[MODEL_CAPACITY][MODEL_CAPACITY]; /* Cholesky's, of the points' covariance */
    float whitened[MODEL_CAPACITY];               /* the residuals, solved by the factor */
    float scale;                                  /* of the covariance, as the residuals show it */

    Lanes *block;                  /* a row for each feature */
    Lanes columns[MODEL_CAPACITY]; /* a row for each point */
};

static Weight weight_new(float start) { return (Weight){.value = start, .start = start, .step = START_STEP}; }

Model *model_new(int feature_count, const Term *terms, int term_count) {
    Model *model = g_new0(Model, 1);
    model->feature_count = feature_count;
    model->term_count = term_count;
    model->terms = g_memdup2(terms, term_count * sizeof(Term));
    model->weights = g_new(Weight, term_count);
    for (int t = 0; t < term_count; t++) model->weights[t] = weight_new(terms[t].weight);
    model->noise = weight_new(START_NOISE);
    model->points = g_new(float, (size_t)MODEL_CAPACITY *feature_count);
    model->block = g_new0(Lanes, feature_count);
    model->scale = 1;
    return model;
}

void model_free(Model *model) {
    g_free(model->terms);
    g_free(model->weights);
    g_free(model->points);
    g_free(model->block);
    g_free(model);
}

static const float *point_at(const Model *model, const float *points, int index) {
    return points + (size_t)index * model->feature_count;
}

static float expected_trend(const Model *model, const float *point) {
    float sum = 0;
    for (int t = 0; t < model->term_count; t++) sum += model->terms[t].slope * point[model->terms[t].feature];
    return sum;
}

static float own_variance(const Model *model, const float *point) {
    float sum = 1 + OFFSET_VARIANCE;
    for (int t = 0; t < model->term_count; t++) {
        const float value = point[model->terms[t].feature];
        if (model->terms[t].kind == TERM_TREND) sum += model->weights[t].value * value * value;
    }
    return sum;
}

/* Loads up to LANES of the points from `first` on, and returns how many. */
static int load_block(Model *model, const float *points, int first, int count) {
    const int loaded = MIN(LANES, count - first);
    for (int lane = 0; lane < loaded; lane++) {
        const float *point = point_at(model, points, first + lane);
        for (int f = 0; f < model->feature_count; f++) model->block[f].at[lane] = point[f];
    }
    return loaded;
}

/* Adds a term between a point and each lane of the block to `sum`. */
static inline void add_term(const Model *model, const Term *term, const float *point, float weight,
                            Lanes *restrict sum) {
    const float *restrict lanes = model->block[term->feature].at;
    const float value = point[term->feature];
    switch (term->kind) {
    case TERM_DIFFERENT: FOR_LANES(l) sum->at[l] += lanes[l] != value ? weight : 0; break;
    case TERM_ABSOLUTE: FOR_LANES(l) sum->at[l] += weight * fabsf(lanes[l] - value); break;
    case TERM_SQUARED: FOR_LANES(l) sum->at[l] += weight * (lanes[l] - value) * (lanes[l] - value); break;
    case TERM_TREND: FOR_LANES(l) sum->at[l] += weight * value * lanes[l]; break;
    }
}

typedef struct {
    Lanes distance, trend;
} Relation;

static Relation relate(const Model *model, const float *point) {
    Lanes distance = {0}, trend = {0};
    for (int t = 0; t < model->term_count; t++) {
        const Term *term = &model->terms[t];
        if (term->kind == TERM_TREND)
            add_term(model, term, point, model->weights[t].value, &trend);
        else
            add_term(model, term, point, model->weights[t].value, &distance);
    }
    return (Relation){distance, trend};
}

/* Like exp(-distance), but cheaper, and with a longer tail that lets far points inform each other a little. */
static float similarity(float distance) {
    const float base = TAIL / (TAIL + distance);
    return (base * base) * (base * base);
}

static float similarity_slope(float distance) { return -similarity(distance) * TAIL / (TAIL + distance); }

static Lanes covariance(const Model *model, int row) {
    const Relation relation = relate(model, point_at(model, model->points, row));
    Lanes result;
    FOR_LANES(l) result.at[l] = similarity(relation.distance.at[l]) + relation.trend.at[l] + OFFSET_VARIANCE;
    return result;
}

/* One row of forward substitution by the factor, into `columns`. */
static void substitute(Model *model, int row, Lanes value) {
    const float *factor = model->factor[row];
    for (int j = 0; j < row; j++) {
        FOR_LANES(l) value.at[l] -= factor[j] * model->columns[j].at[l];
    }
    FOR_LANES(l) model->columns[row].at[l] = value.at[l] / factor[row];
}

/* Turns what forward substitution left in `columns` into a solution by the scored points' covariance. */
static void substitute_back(Model *model) {
    for (int row = model->scored - 1; row >= 0; row--) {
        Lanes value = model->columns[row];
        for (int j = row + 1; j < model->scored; j++) {
            FOR_LANES(l) value.at[l] -= model->factor[j][row] * model->columns[j].at[l];
        }
        FOR_LANES(l) model->columns[row].at[l] = value.at[l] / model->factor[row][row];
    }
}

/* A point's row of the factor is its covariance with the points before it, solved by their rows. */
static void take_factor_row(Model *model, int row, int lane) {
    float rest = own_variance(model, point_at(model, model->points, row));
    for (int j = 0; j < row; j++) {
        model->factor[row][j] = model->columns[j].at[lane];
        rest -= model->factor[row][j] * model->factor[row][j];
    }
    model->factor[row][row] = sqrtf(MAX(rest, 0) + model->noise.value);
}

static void factorise(Model *model) {
    for (int first = 0; first < model->count; first += LANES) {
        const int end = first + load_block(model, model->points, first, model->count);
        for (int row = 0; row < end; row++) {
            if (row >= first) take_factor_row(model, row, row - first);
            substitute(model, row, covariance(model, row));
        }
    }
    float squares = 0;
    for (int row = 0; row < model->scored; row++) {
        substitute(model, row, (Lanes){{model->residuals[row]}});
        model->whitened[row] = model->columns[row].at[0];
        squares += model->whitened[row] * model->whitened[row];
    }
    model->scale = (squares + SCALE_PRIOR_POINTS) / ((float)model->scored + SCALE_PRIOR_POINTS);
}

static float dot(const Lanes *a, const Lanes *b) {
    float sum = 0;
    FOR_LANES(l) sum += a->at[l] * b->at[l];
    return sum;
}

/* `pull` is the gradient of the log likelihood by the covariance of point `row` with each lane of the block. */
static void add_gradients(Model *model, int row, const Lanes *pull) {
    const float *point = point_at(model, model->points, row);
    const Relation relation = relate(model, point);
    Lanes distance_pull;
    FOR_LANES(l) distance_pull.at[l] = pull->at[l] * similarity_slope(relation.distance.at[l]);
    for (int t = 0; t < model->term_count; t++) {
        Lanes term = {0};
        add_term(model, &model->terms[t], point, 1, &term);
        model->weights[t].gradient += dot(&term, model->terms[t].kind == TERM_TREND ? pull : &distance_pull);
    }
}

/* With K the covariance and a = K⁻¹·residuals, the gradient by K is (a·aᵀ / scale - K⁻¹) / 2. It is symmetric, so the
 * part below the diagonal counts twice. */
static void add_block_gradients(Model *model, int first, const float *solution) {
    const int loaded = load_block(model, model->points, first, model->scored);
    for (int row = 0; row < model->scored; row++) {
        Lanes identity;
        FOR_LANES(l) identity.at[l] = row == first + l ? 1 : 0;
        substitute(model, row, identity);
    }
    substitute_back(model);

    for (int row = first; row < model->scored; row++) {
        Lanes pull = {0};
        for (int l = 0; l < loaded && first + l <= row; l++)
            pull.at[l] = solution[row] * solution[first + l] / model->scale - model->columns[row].at[l];
        if (row < first + loaded) {
            pull.at[row - first] /= 2;
            model->noise.gradient += pull.at[row - first];
        }
        add_gradients(model, row, &pull);
    }
}

/* The prior on a weight's logarithm is a standard normal around that of its start. */
static void weight_climb(Weight *weight) {
    const float gradient = weight->gradient * weight->value - logf(weight->value / weight->start);
    const float step = gradient * weight->last_gradient < 0 ? weight->step / 2 : weight->step * STEP_GROWTH;
    weight->step = CLAMP(step, LEAST_STEP, MOST_STEP);
    if (gradient != 0) weight->value *= expf(copysignf(weight->step, gradient));
    weight->last_gradient = gradient;
    weight->gradient = 0;
}

static void climb(Model *model) {
    float solution[MODEL_CAPACITY] = {0};
    for (int row = 0; row < model->scored; row++) model->columns[row] = (Lanes){{model->whitened[row]}};
    substitute_back(model);
    for (int row = 0; row < model->scored; row++) solution[row] = model->columns[row].at[0];

    for (int first = 0; first < model->scored; first += LANES) add_block_gradients(model, first, solution);
    for (int t = 0; t < model->term_count; t++) weight_climb(&model->weights[t]);
    weight_climb(&model->noise);
    model->noise.value = MAX(model->noise.value, LEAST_NOISE);
}

void model_fit(Model *model, const float *points, int count, const float *scores, int scored, int steps) {
    g_assert(scored <= count && count <= MODEL_CAPACITY);
    model->count = count;
    model->scored = scored;
    memcpy(model->points, points, (size_t)count * model->feature_count * sizeof(float));
    for (int i = 0; i < scored; i++)
        model->residuals[i] = scores[i] - expected_trend(model, point_at(model, points, i));

    factorise(model);
    for (int step = 0; step < steps; step++) {
        climb(model);
        factorise(model);
    }
}

static void predict_block(Model *model, const float *points, int first, int count, Prediction *predictions) {
    const int loaded = load_block(model, points, first, count);
    Lanes mean = {0}, explained = {0};
    for (int row = 0; row < model->count; row++) {
        substitute(model, row, covariance(model, row));
        const Lanes solved = model->columns[row];
        const float whitened = row < model->scored ? model->whitened[row] : 0;
        FOR_LANES(l) mean.at[l] += whitened * solved.at[l];
        FOR_LANES(l) explained.at[l] += solved.at[l] * solved.at[l];
    }
    for (int lane = 0; lane < loaded; lane++) {
        const float *point = point_at(model, points, first + lane);
        const float variance = MAX(own_variance(model, point) - explained.at[lane], LEAST_VARIANCE);
        predictions[first + lane].mean = expected_trend(model, point) + mean.at[lane];
        predictions[first + lane].deviation = sqrtf(model->scale * variance);
    }
}

void model_predict(Model *model, const float *points, int count, Prediction *predictions) {
    for (int first = 0; first < count; first += LANES) predict_block(model, points, first, count, predictions);
}

float model_best_mean(Model *model) {
    Prediction predictions[MODEL_CAPACITY];
    model_predict(model, model->points, model->count, predictions);
    float best = model->count > 0 ? INFINITY : 0;
    for (int i = 0; i < model->count; i++) best = MIN(best, predictions[i].mean);
    return best;
}
