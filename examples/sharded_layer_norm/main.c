/* Gives the ranks uneven shares of a matrix's columns, runs sharded layer norm forward and backward, and compares every
 * output with that of layer_norm on the whole rows.
 *
 *     mpirun -n RANKS sharded_layer_norm ROWS COLUMNS MEAN
 */
#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "device.h"
#include "layer.h"

enum { EXIT_USAGE = 2, LARGEST_EXTENT = 1 << 24 };

typedef struct {
    int64_t rows, columns;
    double mean;
} Problem;

typedef struct {
    int64_t first, width;
} Share;

static bool read_extent(const char *text, int64_t *extent) {
    char *end = NULL;
    *extent = strtoll(text, &end, 10);
    return !*end && *extent >= 1 && *extent <= LARGEST_EXTENT;
}

static bool read_problem(int argc, char **argv, Problem *problem) {
    if (argc != 4 || !read_extent(argv[1], &problem->rows) || !read_extent(argv[2], &problem->columns)) return false;
    char *end = NULL;
    problem->mean = strtod(argv[3], &end);
    return end != argv[3] && !*end && isfinite(problem->mean);
}

/* Shares grow with the rank, and the first ranks of a narrow matrix get none. */
static Share share_of(int64_t columns, int64_t rank, int64_t ranks) {
    const int64_t first = columns * rank * rank / (ranks * ranks);
    return (Share){first, columns * (rank + 1) * (rank + 1) / (ranks * ranks) - first};
}

/* Values around `centre` that depend on the row, the column and `salt` alone, so that all ranks agree on them. The slow
 * wave gives every shard a mean of its own. */
static void *make_input(int64_t rows, Share share, double centre, double salt) {
    float *values = host_floats(rows * share.width);
    for (int64_t i = 0; i < rows * share.width; i++) {
        const double row = (double)(i / share.width), column = (double)(share.first + i % share.width);
        values[i] = (float)(centre + sin(salt * column + row * row) + cos(column / 100 + row));
    }
    void *tensor = device_floats(rows * share.width);
    device_write(tensor, values, (size_t)(rows * share.width) * sizeof *values);
    free(values);
    return tensor;
}

static Layer make_layer(Problem problem, Share share) {
    const int64_t rows = problem.rows, width = share.width;
    return (Layer){
        .rows = rows,
        .width = width,
        .x = make_input(rows, share, problem.mean, 1.0),
        .gamma = make_input(1, share, 1.0, 2.0),
        .beta = make_input(1, share, 0.0, 3.0),
        .dy = make_input(rows, share, 0.0, 5.0),
        .y = device_floats(rows * width),
        .mean = device_floats(rows),
        .rstd = device_floats(rows),
        .dx = device_floats(rows * width),
        .dgamma = device_floats(width),
        .dbeta = device_floats(width),
    };
}

/* The largest difference between a share of a tensor and the same columns of the whole, over the whole's largest
 * element. NaN counts as infinite. */
static double difference(const void *part, const void *whole, int64_t rows, int64_t columns, Share share) {
    float *found = device_read(part, rows * share.width), *expected = device_read(whole, rows * columns);
    double largest = FLT_MIN, worst = 0.0;
    for (int64_t i = 0; i < rows * columns; i++) largest = fmax(largest, fabs(expected[i]));
    for (int64_t i = 0; i < rows * share.width; i++) {
        const double error = fabs(found[i] - expected[i / share.width * columns + share.first + i % share.width]);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    free(found);
    free(expected);
    return worst / largest;
}

static bool report(Problem problem, const Layer *mine, const Layer *whole, Share share, bool prints) {
    const int64_t rows = problem.rows, columns = problem.columns;
    const Share per_row = {0, share.width > 0};
    const struct {
        const char *name;
        double difference;
    } outputs[] = {
        {"y", difference(mine->y, whole->y, rows, columns, share)},
        {"mean", difference(mine->mean, whole->mean, rows, 1, per_row)},
        {"rstd", difference(mine->rstd, whole->rstd, rows, 1, per_row)},
        {"dx", difference(mine->dx, whole->dx, rows, columns, share)},
        {"dgamma", difference(mine->dgamma, whole->dgamma, 1, columns, share)},
        {"dbeta", difference(mine->dbeta, whole->dbeta, 1, columns, share)},
    };
    /* Both sides round means to f32, which matters as the mean grows beside deviations of about 1. */
    const double tolerance = FLT_EPSILON * (32.0 + 2.0 * fabs(problem.mean));

    bool matches = true;
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        double worst = 0.0;
        MPI_Allreduce(&outputs[i].difference, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (prints) printf("%-6s differs by %.1e\n", outputs[i].name, worst);
        matches = matches && worst <= tolerance;
    }
    if (prints) printf("the shards %s layer_norm to within %.1e\n", matches ? "match" : "do NOT match", tolerance);
    return matches;
}

static int run(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Problem problem;
    if (!read_problem(argc, argv, &problem)) {
        if (rank == 0) fprintf(stderr, "usage: %s ROWS COLUMNS MEAN, with extents up to %d\n", argv[0], LARGEST_EXTENT);
        return EXIT_USAGE;
    }

    device_open(rank);
    const Share share = share_of(problem.columns, rank, ranks);
    const Layer mine = make_layer(problem, share), whole = make_layer(problem, (Share){0, problem.columns});
    layer_run_sharded(&mine);
    layer_run_whole(&whole);
    return report(problem, &mine, &whole, share, rank == 0) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    const int code = run(argc, argv);
    MPI_Finalize();
    return code;
}
