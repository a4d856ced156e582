/* Part of strainwise_detector.c. Follows strainwise.monitoring.evidence and .belief. */

static double dot(const double *first, const double *second, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += first[i] * second[i];
    return sum;
}

/* Replace the lower triangle by its Cholesky factor. Rows are `stride` values apart. */
static void cholesky(double *matrix, int size, int stride)
{
    for (int i = 0; i < size; i++) {
        double *row = matrix + i * stride;
        for (int j = 0; j <= i; j++) {
            double rest = row[j] - dot(row, matrix + j * stride, j);
            row[j] = j < i ? rest / matrix[j * stride + j] : sqrt(fmax(rest, 1e-300));
        }
    }
}

/* Solve with a lower triangle, in place. */
static void substitute(const double *factor, int size, int stride, double *values)
{
    for (int i = 0; i < size; i++) {
        values[i] = (values[i] - dot(factor + i * stride, values, i)) / factor[i * stride + i];
    }
}

static double component(const double *readings, int index)
{
    return dot(axes[index], readings, SW_GAUGES);
}

/* Fill in the loads and their moments, and return the level that the weak parts scale with. */
static double gather_loads(sw_detector *d)
{
    double sum = 0, squares = 0;
    for (int state = 0; state < d->window.count; state++) {
        double *loads = d->loads[state];
        for (int i = 0; i < SW_STRONG; i++) {
            loads[i] = component(d->window.readings[state], i) / sizes[i];
            for (int j = 0; j <= i; j++) d->evidence.moments[i][j] += loads[i] * loads[j];
        }
        double level = fmax(loads[0] * loads[0], dot(loads, loads, SW_STRONG) / SW_STRONG);
        sum += level;
        squares += level * level;
    }
    return squares / fmax(sum, 1e-300);
}

/* The covariance of the drift between the window's states. */
static void gather_drift(sw_detector *d)
{
    const sw_window *w = &d->window;
    double *clock = d->columns[0], mean = 0;
    int timed = DRIFT_TIME > 0;
    for (int i = 0; i < w->count; i++) timed = timed && !isnan(w->times[i]);
    for (int i = 0; i < w->count; i++) {
        double rows = (double)(w->rows[i] - w->rows[0]) + (double)w->lengths[i] / 2;
        clock[i] = timed ? (w->times[i] - w->times[0]) / fmax(DRIFT_TIME, 1e-300) : rows / DRIFT_ROWS;
    }
    for (int i = 0; i < w->count; i++) {
        for (int j = 0; j < w->count; j++) mean += d->drift[i][j] = exp(-fabs(clock[i] - clock[j]));
    }
    mean /= w->count * w->count;
    for (int i = 0; i < w->count; i++) {
        for (int j = 0; j < w->count; j++) d->drift[i][j] = DRIFT * DRIFT * (d->drift[i][j] + 1 - mean);
    }
}

/* Regress one component on a constant and the stronger ones. Returns its squares about the mean. */
static double gather_component(sw_detector *d, int index, double level)
{
    sw_evidence *e = &d->evidence;
    int count = d->window.count, used = index < SW_STRONG ? index : SW_STRONG;
    double *ones = d->columns[SW_STRONG], *values = d->columns[SW_STRONG + 1];
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) d->factor[i][j] = d->drift[i][j];
        d->factor[i][i] += NOISE * NOISE + level * sizes[index] * sizes[index];
        for (int j = 0; j < SW_STRONG; j++) d->columns[j][i] = d->loads[i][j];
        ones[i] = 1;
        values[i] = component(d->window.readings[i], index);
    }
    cholesky((double *)d->factor, count, SW_WINDOW);
    for (int j = 0; j < SW_STRONG + 2; j++) {
        substitute((double *)d->factor, count, SW_WINDOW, d->columns[j]);
    }
    double precision = dot(ones, ones, count), mean = dot(ones, values, count) / precision;
    e->mean[index] = mean;
    e->mean_variance[index] = 1 / precision;
    for (int i = 0; i < count; i++) values[i] -= mean * ones[i];
    for (int j = 0; j < used; j++) {
        double *column = d->columns[j], load = dot(ones, column, count) / precision;
        e->mean_load[index][j] = load;
        for (int i = 0; i < count; i++) column[i] -= load * ones[i];
        e->score[index][j] = dot(column, values, count);
        for (int k = 0; k <= j; k++) e->information[index][j][k] = dot(column, d->columns[k], count);
    }
    return dot(values, values, count);
}

/* The scatter of a weak component, and the part of its mean that the contrasts do not explain.
 * Its variance still lacks the mean's own and the inflation. */
static void fit_weak(sw_evidence *e, int index, double squares)
{
    double factor[SW_STRONG][SW_STRONG], score[SW_STRONG], load[SW_STRONG];
    memcpy(factor, e->information[index], sizeof factor);
    memcpy(score, e->score[index], sizeof score);
    memcpy(load, e->mean_load[index], sizeof load);
    for (int i = 0; i < SW_STRONG; i++) factor[i][i] += 1e-9;
    cholesky((double *)factor, SW_STRONG, SW_STRONG);
    substitute((double *)factor, SW_STRONG, SW_STRONG, score);
    substitute((double *)factor, SW_STRONG, SW_STRONG, load);
    if (e->freedom > 0) e->scatter += squares - dot(score, score, SW_STRONG);
    e->offsets[index] = e->mean[index] - dot(load, score, SW_STRONG);
    e->offset_variances[index] = dot(load, load, SW_STRONG);
}

static void gather(sw_detector *d)
{
    sw_evidence *e = &d->evidence;
    memset(e, 0, sizeof *e);
    e->freedom = (SW_GAUGES - SW_STRONG) * fmax(d->window.count - 1 - SW_STRONG, 0);
    double level = gather_loads(d);
    gather_drift(d);
    for (int index = 0; index < SW_GAUGES; index++) {
        double squares = gather_component(d, index, level);
        if (index >= SW_STRONG) fit_weak(e, index, squares);
    }
    e->inflation = fmax((e->scatter + SCATTER_PRIOR) / (e->freedom + SCATTER_PRIOR), 1);
    for (int i = SW_STRONG; i < SW_GAUGES; i++) {
        e->offset_variances[i] = e->mean_variance[i] + e->inflation * e->offset_variances[i];
    }
}

static double offset_misfit(const sw_evidence *e)
{
    double sum = 0;
    for (int i = SW_STRONG; i < SW_GAUGES; i++) {
        sum += e->offsets[i] * e->offsets[i] / e->offset_variances[i];
    }
    return sum;
}

/* From 0 for loads as varied as the envelope's, to 1 for a ramp or hold of one load. */
static double coherence(const sw_evidence *e)
{
    double factor[SW_STRONG][SW_STRONG], trace = 0, least = INFINITY, sum = 0;
    if (SW_STRONG == 1) return 1;
    memcpy(factor, e->moments, sizeof factor);
    for (int i = 0; i < SW_STRONG; i++) trace += factor[i][i];
    for (int i = 0; i < SW_STRONG; i++) factor[i][i] += 1e-12 * trace + 1e-100;
    cholesky((double *)factor, SW_STRONG, SW_STRONG);
    for (int i = 0; i < SW_STRONG; i++) {
        least = fmin(least, factor[i][i] * factor[i][i]);
        sum += factor[i][i] * factor[i][i];
    }
    return fmax(pow(1 - least * SW_STRONG / sum, 2), LEAST_COHERENCE);
}

/* Put the information on the slopes into `gain`, and the score less the belief's into `residual`. */
static void normal_equations(sw_detector *d)
{
    const sw_evidence *e = &d->evidence;
    int sound = offset_misfit(e) <= OFFSET_LIMIT;
    memset(d->gain, 0, sizeof d->gain);
    for (int p = 0; p < SW_PAIRS; p++) {
        int c = pair_component[p], i = pair_regressor[p];
        double weight = sound * e->mean_load[c][i] / e->mean_variance[c];
        for (int j = 0; j <= i; j++) {
            double value = e->information[c][i][j] / e->inflation + weight * e->mean_load[c][j];
            d->gain[p][p - i + j] = d->gain[p - i + j][p] = value;
        }
        d->residual[p] = e->score[c][i] / e->inflation + weight * e->mean[c];
    }
    for (int p = 0; p < SW_PAIRS; p++) d->residual[p] -= dot(d->gain[p], belief_mean, SW_PAIRS);
}

/* Make `residual` standard normal for a healthy part. Slopes s then move it by the product of s
 * and `gain`. Both differ from Python's by a rotation, which changes no result. */
static void whiten(sw_detector *d)
{
    double shared = coherence(&d->evidence) * (1 - 1.0 / d->window.count), column[SW_PAIRS];
    normal_equations(d);
    for (int p = 0; p < SW_PAIRS; p++) {
        d->gain[p][p] += 1e-12 * d->gain[p][p] + 1e-9;
        for (int q = p + 1; q < SW_PAIRS; q++) d->gain[p][q] = 0;
    }
    cholesky((double *)d->gain, SW_PAIRS, SW_PAIRS);
    substitute((double *)d->gain, SW_PAIRS, SW_PAIRS, d->residual);
    for (int j = 0; j < SW_PAIRS; j++) {
        for (int p = 0; p < SW_PAIRS; p++) {
            column[p] = shared * weak_variances[p] * d->gain[p][j];
            for (int q = j; q < SW_PAIRS; q++) column[p] += belief_covariance[p][q] * d->gain[q][j];
        }
        for (int i = j; i < SW_PAIRS; i++) {
            d->spread[i][j] = i == j;
            for (int p = i; p < SW_PAIRS; p++) d->spread[i][j] += d->gain[p][i] * column[p];
        }
    }
    cholesky((double *)d->spread, SW_PAIRS, SW_PAIRS);
    substitute((double *)d->spread, SW_PAIRS, SW_PAIRS, d->residual);
    for (int p = 0; p < SW_PAIRS; p++) substitute((double *)d->spread, SW_PAIRS, SW_PAIRS, d->gain[p]);
}
