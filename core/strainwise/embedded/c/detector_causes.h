/* Part of strainwise_detector.c. Weighs the causes of an alarm, as strainwise.embedded.causes
 * lists them. Each adds its own covariance to that of a healthy part. */

/* Add a row of `causes`: all gauges change by a share, or the zeros move alone or together. */
static double try_cause(sw_detector *d, const double *cause)
{
    double loads[SW_READINGS * SW_STRONG], *trial = new_trial(d), highest = 0;
    for (int k = 0; k < SW_READINGS; k++) {
        for (int a = 0; a < SW_STRONG; a++) {
            loads[k * SW_STRONG + a] = cause[CAUSE_SHARE] * d->readings.rows[k][a];
        }
        highest = fmax(highest, fabs(loads[k * SW_STRONG]));
    }
    for (int k = 1; k < MEAN; k++) {
        add_to_reading(trial, k, unlearnt_covariance, d->readings.present[k] * square(highest));
    }
    add_spread(trial, change_covariance, loads, SW_STRONG);
    add_to_reading(trial, MEAN, own_zeros, square(cause[CAUSE_ZEROS]));
    add_to_reading(trial, MEAN, common_zero, square(cause[CAUSE_DRIFT]));
    return finish_trial(d) + cause[CAUSE_LOG_ODDS];
}

/* The covariance that a row of `faults` gives one gauge between two readings. */
static double fault_covariance(const sw_readings *r, int gauge, const double *fault, int k, int l)
{
    const double *first = r->rows[k], *second = r->rows[l], *own = gauge_loads[gauge];
    double errors = 0, gain = dot(own, first, SW_STRONG) * dot(own, second, SW_STRONG);
    for (int a = 0; a < SW_STRONG; a++) errors += first[a] * dot(gauge_errors[gauge][a], second, SW_STRONG);
    return square(fault[FAULT_GAIN]) * gain + square(fault[FAULT_ERRORS]) * errors
           + square(fault[FAULT_ERRATIC]) * (k == l) * r->present[k];
}

/* Add a row of `faults` for the gauges of one suspect. */
static double try_fault(sw_detector *d, int suspect, const double *fault)
{
    double *trial = new_trial(d);
    for (int gauge = 0; gauge < SW_GAUGES; gauge++) {
        if (!suspect_gauges[suspect * SW_GAUGES + gauge]) continue;
        for (int k = 0; k < SW_READINGS; k++) {
            for (int l = 0; l <= k; l++) {
                double between = fault_covariance(&d->readings, gauge, fault, k, l);
                for (int i = 0; i < SW_RESIDUALS; i++) {
                    double *row = trial + AT(k * SW_RESIDUALS + i, l * SW_RESIDUALS);
                    double along = between * to_components[SW_STRONG + i][gauge];
                    for (int j = 0; j < (l < k ? SW_RESIDUALS : i + 1); j++) {
                        row[j] += along * to_components[SW_STRONG + j][gauge];
                    }
                }
            }
        }
    }
    return finish_trial(d) + fault[FAULT_LOG_ODDS];
}

/* A gauge or rosette: its likeliest gauge, the misfit that it would leave, the log likelihood of
 * its faults, and the margin by which the likeliest of those must beat a damage. */
typedef struct { int gauge; double misfit, likelihood, margin; } gauge_fault;

/* The suspect that explains most for its number of gauges. Single gauges come first, in order. */
static gauge_fault likeliest_fault(sw_detector *d, int plain)
{
    gauge_fault found = {-1, INFINITY, -INFINITY, 0};
    double alone[SW_GAUGES] = {0}, lowest = INFINITY, highest = -INFINITY;
    int chosen = -1;
    for (int suspect = 0; suspect < SUSPECTS; suspect++) {
        try_fault(d, suspect, any_fault);
        double misfit = trial_misfit(d), rank = misfit;
        if (suspect < SW_GAUGES) alone[suspect] = misfit;
        for (int i = 0; i < SW_GAUGES; i++) rank += 2 * SW_READINGS * suspect_gauges[suspect * SW_GAUGES + i];
        if (rank < lowest) { lowest = rank; chosen = suspect; found.misfit = misfit; }
    }
    for (int i = 0; i < SW_GAUGES && chosen >= 0; i++) {
        if (!suspect_gauges[chosen * SW_GAUGES + i]) continue;
        if (found.gauge < 0 || alone[i] < alone[found.gauge]) found.gauge = i;
    }
    for (int i = 0; i < FAULTS && chosen >= 0; i++) {
        double likelihood = try_fault(d, chosen, faults[i]);
        found.likelihood = log_add(found.likelihood, likelihood);
        if (likelihood <= highest) continue;
        highest = likelihood;
        found.margin = faults[i][plain ? FAULT_PLAIN_MARGIN : FAULT_MARGIN];
    }
    return found;
}

/* The squared length of the scatter along a pattern of residuals. */
static double scatter_along(const sw_evidence *e, const double *pattern)
{
    double sum = 0;
    for (int state = 0; state < SW_WINDOW; state++) {
        double along = 0;
        for (int i = 0; i < SW_RESIDUALS; i++) along += pattern[i] * e->columns[SW_STRONG + i][state];
        sum += along * along;
    }
    return sum;
}

/* The one gauge that accounts for the excess scatter, or -1. */
static int scattering_gauge(const sw_detector *d)
{
    const sw_readings *r = &d->readings;
    double best = EXPLAINED_SHARE * (r->scatter - r->freedom * SW_RESIDUALS), pattern[SW_RESIDUALS];
    int found = -1;
    for (int gauge = 0; gauge < SW_GAUGES && SW_RESIDUALS > 1; gauge++) {
        double size = TINY;
        for (int i = 0; i < SW_RESIDUALS; i++) {
            pattern[i] = to_components[SW_STRONG + i][gauge] / r->variances[i];
            size += pattern[i] * to_components[SW_STRONG + i][gauge];
        }
        double explained = scatter_along(&d->evidence, pattern) / size - r->freedom;
        if (explained > best) { best = explained; found = gauge; }
    }
    return found;
}

static double excess_scatter(const sw_readings *r)
{
    return r->scatter - scatter_limits[(int)r->freedom];
}

/* Whether the readings scatter so much that their slopes may be chance. */
static int only_scatter(const sw_detector *d)
{
    const sw_readings *r = &d->readings;
    const double *first = r->rows[0] + SW_STRONG;
    double size = dot(first, first, SW_RESIDUALS);
    if (excess_scatter(r) <= 0) return 0;
    return size * size * r->freedom < SLOPE_OVER_SCATTER * scatter_along(&d->evidence, first);
}

/* The length of the residuals at the window's highest load, in units of the noise. */
static double peak_departure(const sw_detector *d)
{
    double shown = 0, loads = TINY;
    for (int k = 0; k < SW_READINGS; k++) {
        const double *row = d->readings.rows[k];
        shown += dot(row + SW_STRONG, row + SW_STRONG, SW_RESIDUALS);
        for (int i = 0; i < SW_STRONG; i++) loads += square(row[i] * sizes[i]);
    }
    return d->evidence.peak * sqrt(shown / loads);
}
