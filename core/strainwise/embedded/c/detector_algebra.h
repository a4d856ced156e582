/* Part of strainwise_detector.c: small linear algebra. Triangles are packed row by row. */

#define AT(row, column) (SW_TRIANGLE(row) + (column))
#define TINY 1e-300

static double square(double value)
{
    return value * value;
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

static double dot(const double *first, const double *second, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += first[i] * second[i];
    return sum;
}

static void normalise(double *values, int count)
{
    double length = fmax(sqrt(dot(values, values, count)), TINY);
    for (int i = 0; i < count; i++) values[i] /= length;
}

/* Take the part along a unit direction out of the values, and return it. */
static double take_out(double *values, const double *direction, int count)
{
    double along = dot(values, direction, count);
    for (int i = 0; i < count; i++) values[i] -= along * direction[i];
    return along;
}

/* The value that has this rank, from 0, in rising order. */
static double ranked(const double *values, int count, int rank)
{
    for (int i = 0; i < count; i++) {
        int below = 0, equal = 0;
        for (int j = 0; j < count; j++) {
            below += values[j] < values[i];
            equal += values[j] == values[i];
        }
        if (below <= rank && rank < below + equal) return values[i];
    }
    return 0;
}

/* Replace a lower triangle by its Cholesky factor. */
static void cholesky(double *matrix, int size)
{
    for (int i = 0; i < size; i++) {
        double *row = matrix + AT(i, 0);
        for (int j = 0; j <= i; j++) {
            double rest = row[j] - dot(row, matrix + AT(j, 0), j);
            row[j] = j < i ? rest / matrix[AT(j, j)] : sqrt(fmax(rest, TINY));
        }
    }
}

/* Solve with a lower triangle, in place. */
static void whiten(const double *factor, int size, double *values)
{
    for (int i = 0; i < size; i++) {
        values[i] = (values[i] - dot(factor + AT(i, 0), values, i)) / factor[AT(i, i)];
    }
}

/* Solve with a positive definite matrix, in place. Its triangle is overwritten. */
static void solve(double *matrix, int size, double *values)
{
    cholesky(matrix, size);
    whiten(matrix, size, values);
    for (int i = size - 1; i >= 0; i--) {
        values[i] /= matrix[AT(i, i)];
        for (int j = 0; j < i; j++) values[j] -= matrix[AT(i, j)] * values[i];
    }
}

/* Turn two vectors in their plane until they are perpendicular, and the first is the longer.
 * Returns whether they had to turn. Repeated over all pairs, this gives principal axes. */
static int turn_apart(double *first, double *second, int count)
{
    double a = dot(first, first, count), b = dot(second, second, count);
    double both = dot(first, second, count), angle = atan2(2 * both, a - b) / 2;
    if (a >= b && fabs(both) <= 1e-14 * sqrt(a * b)) return 0;
    double cosine = cos(angle), sine = sin(angle);
    for (int i = 0; i < count; i++) {
        double turned = cosine * first[i] + sine * second[i];
        second[i] = cosine * second[i] - sine * first[i];
        first[i] = turned;
    }
    return 1;
}

/* The logarithm of the sum of two exponentials. */
static double log_add(double first, double second)
{
    double top = fmax(first, second);
    return isinf(top) ? top : top + log1p(exp(-fabs(first - second)));
}
