/* Part of strainwise_detector.c. Follows strainwise.detection.statistic. */

#define MEAN SW_STRONG /* the last of the equivalent readings */
#define REGRESSORS (BASELINE_LOADS + SW_TERMS)
#define MOST_SWEEPS 30

/* One reading for each direction in which the load has varied. The columns keep the scatter. */
static void principal_rows(sw_evidence *e, sw_readings *r)
{
    double axes[SW_STRONG][SW_WINDOW];
    for (int i = 0; i < SW_STRONG; i++) {
        for (int state = 0; state < SW_WINDOW; state++) axes[i][state] = e->columns[i][state] * sizes[i];
    }
    for (int sweep = 0, turned = 1; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = 0;
        for (int i = 0; i < SW_STRONG; i++) {
            for (int j = i + 1; j < SW_STRONG; j++) turned |= turn_apart(axes[i], axes[j], SW_WINDOW);
        }
    }
    double least = UNVARIED + 1e-12 * dot(axes[0], axes[0], SW_WINDOW);
    r->freedom = e->changes;
    for (int k = 0; k < SW_STRONG; k++) {
        double size = dot(axes[k], axes[k], SW_WINDOW);
        if (size <= least + (k > 0) * square(LOUD_LOAD) * e->changes) break;
        normalise(axes[k], SW_WINDOW);
        for (int i = 0; i < SW_COLUMNS; i++) r->rows[k][i] = take_out(e->columns[i], axes[k], SW_WINDOW);
        for (int i = 0; i < SW_STRONG; i++) r->rows[k][i] *= fmax(1 - e->changes / size, 0);
        r->present[k] = !k || dot(r->rows[k], r->rows[k], SW_STRONG) > square(VARIED_LOAD) * e->changes;
        if (!r->present[k]) memset(r->rows[k], 0, sizeof r->rows[k]);
        r->freedom = fmax(r->freedom - 1, 0);
    }
    memcpy(r->rows[MEAN], e->mean, sizeof e->mean);
}

/* The noise of each reading, which the window's own scatter may raise. */
static void measure_noise(const sw_evidence *e, sw_readings *r)
{
    for (int i = 0; i < SW_RESIDUALS; i++) {
        const double *column = e->columns[SW_STRONG + i];
        r->variances[i] = 1 + e->level * weak_loads[i];
        if (r->freedom > 0) r->scatter += dot(column, column, SW_WINDOW) / r->variances[i];
    }
    double inflation = (r->scatter + NOISE_WORTH) / (r->freedom * SW_RESIDUALS + NOISE_WORTH);
    for (int k = 0; k < SW_READINGS; k++) r->noise[k] = fmax(inflation, 1);
    r->noise[MEAN] *= e->mean_noise;
}

/* The mean less what the changes predict of it. Its covariance is factorised into `factor`. */
static void find_offsets(const sw_readings *r, double *offsets, double *factor)
{
    double scaled[SW_READINGS][SW_STRONG], gram[SW_TRIANGLE(SW_STRONG)], weights[SW_STRONG];
    for (int k = 0; k < SW_READINGS; k++) {
        for (int i = 0; i < SW_STRONG; i++) scaled[k][i] = r->rows[k][i] * offset_slopes[i];
    }
    for (int k = 0; k < SW_STRONG; k++) {
        weights[k] = dot(scaled[k], scaled[MEAN], SW_STRONG);
        for (int l = 0; l <= k; l++) gram[AT(k, l)] = (k == l) + dot(scaled[k], scaled[l], SW_STRONG);
    }
    solve(gram, SW_STRONG, weights);
    memcpy(offsets, r->rows[MEAN] + SW_STRONG, SW_RESIDUALS * sizeof *offsets);
    for (int k = 0; k < SW_STRONG; k++) {
        for (int i = 0; i < SW_STRONG; i++) scaled[MEAN][i] -= weights[k] * scaled[k][i];
        for (int i = 0; i < SW_RESIDUALS; i++) offsets[i] -= weights[k] * r->rows[k][SW_STRONG + i];
    }
    double share = dot(weights, weights, SW_STRONG) * r->noise[0] + r->noise[MEAN];
    memcpy(factor, zero_covariance, sizeof zero_covariance);
    for (int i = 0; i < SW_RESIDUALS; i++) {
        factor[AT(i, i)] += share * r->variances[i] + dot(scaled[MEAN], scaled[MEAN], SW_STRONG);
    }
    cholesky(factor, SW_RESIDUALS);
}

/* Keep the mean unless the changes contradict it. Returns the gauge whose zero alone has moved
 * by far more than it may drift, or -1. */
static int check_mean(sw_detector *d)
{
    sw_readings *r = &d->readings;
    double offsets[SW_RESIDUALS], pattern[SW_RESIDUALS];
    int found = -1;
    find_offsets(r, offsets, d->factor);
    double length = sqrt(dot(offsets, offsets, SW_RESIDUALS));
    whiten(d->factor, SW_RESIDUALS, offsets);
    double contradiction = dot(offsets, offsets, SW_RESIDUALS);
    r->present[MEAN] = contradiction <= OFFSET_LIMIT;
    if (r->present[MEAN]) return -1;
    r->moved_zeros = length;
    memset(r->rows[MEAN], 0, sizeof r->rows[MEAN]);
    double best = fmax(square(ZERO_JUMP), EXPLAINED_SHARE * contradiction);
    for (int gauge = 0; gauge < SW_GAUGES && SW_RESIDUALS > 1; gauge++) {
        for (int i = 0; i < SW_RESIDUALS; i++) pattern[i] = to_components[SW_STRONG + i][gauge];
        whiten(d->factor, SW_RESIDUALS, pattern);
        normalise(pattern, SW_RESIDUALS);
        double explained = square(dot(pattern, offsets, SW_RESIDUALS));
        if (explained > best) { best = explained; found = gauge; }
    }
    return found;
}

/* Add to `matrix` what uncertain coefficients give the readings. Each reading has `count`
 * regressors, and `table` is the triangle of their covariance (regressors x residuals). */
static void add_spread(double *matrix, const double *table, const double *regressors, int count)
{
    for (int i = 0; i < SW_RESIDUALS; i++) {
        for (int j = 0; j < SW_RESIDUALS; j++) {
            for (int b = 0; b < count; b++) {
                double half[SW_READINGS] = {0};
                for (int a = 0; a < count; a++) {
                    int p = a * SW_RESIDUALS + i, q = b * SW_RESIDUALS + j;
                    double entry = table[p > q ? AT(p, q) : AT(q, p)];
                    for (int k = 0; k < SW_READINGS; k++) half[k] += regressors[k * count + a] * entry;
                }
                for (int k = 0; k < SW_READINGS; k++) {
                    for (int l = 0; l < k + (j <= i); l++) {
                        int at = AT(k * SW_RESIDUALS + i, l * SW_RESIDUALS + j);
                        matrix[at] += half[k] * regressors[l * count + b];
                    }
                }
            }
        }
    }
}

/* Add a multiple of a triangle over the residuals to one reading's part of `matrix`. */
static void add_to_reading(double *matrix, int reading, const double *table, double multiple)
{
    const int first = reading * SW_RESIDUALS;
    for (int i = 0; i < SW_RESIDUALS; i++) {
        for (int j = 0; j <= i; j++) matrix[AT(first + i, first + j)] += multiple * table[AT(i, j)];
    }
}

/* The covariance of the readings' residuals on a healthy part. */
static void healthy_covariance(sw_detector *d)
{
    const sw_evidence *e = &d->evidence;
    const sw_readings *r = &d->readings;
    double regressors[SW_READINGS * REGRESSORS];
    memset(d->covariance, 0, sizeof d->covariance);
    for (int k = 0; k < SW_READINGS; k++) {
        double *own = regressors + k * REGRESSORS;
        for (int a = 0; a < BASELINE_LOADS; a++) own[a] = dot(to_regressors[a], r->rows[k], SW_STRONG);
        for (int a = 0; a < SW_TERMS; a++) own[BASELINE_LOADS + a] = r->rows[k][SW_GAUGES + a];
        for (int l = 0; l <= k; l++) {
            double weak = (k == l) * (1 - e->coherence) * e->level / (k == MEAN ? e->states : 1);
            for (int a = 0; a < SW_STRONG; a++) {
                weak += e->coherence * r->rows[k][a] * r->rows[l][a] * weak_growth[a];
            }
            weak *= 1 + WEAK_TAILS / e->states;
            for (int i = 0; i < SW_RESIDUALS; i++) {
                int at = AT(k * SW_RESIDUALS + i, l * SW_RESIDUALS + i);
                d->covariance[at] = weak * weak_loads[i] + (k == l) * r->noise[k];
            }
        }
    }
    add_to_reading(d->covariance, MEAN, zero_covariance, 1);
    add_spread(d->covariance, baseline_covariance, regressors, REGRESSORS);
}

/* Start a trial in `factor` from the healthy covariance, to which more may be added. */
static double *new_trial(sw_detector *d)
{
    return memcpy(d->factor, d->covariance, sizeof d->factor);
}

/* Factorise the trial, whiten the `residual` with it, and return the log likelihood. */
static double finish_trial(sw_detector *d)
{
    double likelihood = 0;
    for (int k = 0; k < SW_READINGS; k++) {
        const double *shown = d->readings.rows[k] + SW_STRONG;
        memcpy(d->residual + k * SW_RESIDUALS, shown, SW_RESIDUALS * sizeof *shown);
    }
    cholesky(d->factor, SW_VALUES);
    whiten(d->factor, SW_VALUES, d->residual);
    for (int i = 0; i < SW_VALUES; i++) likelihood -= log(d->factor[AT(i, i)]) + square(d->residual[i]) / 2;
    return likelihood;
}

static double trial_misfit(const sw_detector *d)
{
    return dot(d->residual, d->residual, SW_VALUES);
}

/* Reduce the evidence to equivalent readings. Returns as `check_mean` does. */
static int reduce(sw_detector *d)
{
    memset(&d->readings, 0, sizeof d->readings);
    principal_rows(&d->evidence, &d->readings);
    measure_noise(&d->evidence, &d->readings);
    int jumped = check_mean(d);
    healthy_covariance(d);
    return jumped;
}
