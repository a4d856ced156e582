/* Part of strainwise_detector.c. Follows strainwise.monitoring.search and .detector, and
 * strainwise.embedded.device. */

/* The logarithm of a mean of exponentials, one value at a time. */
typedef struct { double top, sum; int count; } log_mean;

static void add_value(log_mean *mean, double value)
{
    if (!mean->count++ || value > mean->top) {
        mean->sum = mean->count == 1 ? 0 : mean->sum * exp(mean->top - value);
        mean->top = value;
    }
    mean->sum += exp(value - mean->top);
}

static double mean_value(const log_mean *mean)
{
    return mean->top + log(mean->sum / mean->count);
}

/* The best of some hypotheses, each scaled by a factor between limits. */
typedef struct { int index; double factor, gain; } fit;

static void try_fit(fit *best, int index, double pull, double energy, double low, double high)
{
    double factor = fmin(fmax(pull / (energy + 1e-30), low), high);
    double gain = factor * (pull - factor * energy / 2);
    if (gain > best->gain) *best = (fit){index, factor, gain};
}

/* How far a hypothesis would move the residual, squared, and how much of the residual it meets. */
static double try_hypothesis(const sw_detector *d, int index, double *pull)
{
    double moved[SW_PAIRS] = {0};
    for (int p = 0; p < SW_PAIRS; p++) {
        double slope = ldexp(slopes[index][p], slope_exponents[index]);
        for (int q = 0; q < SW_PAIRS; q++) moved[q] += slope * d->gain[p][q];
    }
    *pull = dot(moved, d->residual, SW_PAIRS);
    return dot(moved, moved, SW_PAIRS);
}

static double median_probe(const float *energies)
{
    for (int i = 0; i < SW_PROBES; i++) {
        int below = 0, equal = 0;
        for (int j = 0; j < SW_PROBES; j++) {
            below += energies[j] < energies[i];
            equal += energies[j] == energies[i];
        }
        if (below <= SW_PROBES / 2 && SW_PROBES / 2 < below + equal) return energies[i];
    }
    return 0;
}

/* Fill in the evidence for damage, and return the damage that fits best. */
static fit weigh(sw_detector *d, sw_verdict *verdict)
{
    log_mean factor = {0, 0, 0}, borderline = {0, 0, 0};
    fit best = {0, 1, -INFINITY};
    for (int index = 0, probe = 0; index < HYPOTHESES; index++) {
        double pull, energy = try_hypothesis(d, index, &pull);
        add_value(&factor, pull - energy / 2);
        if (index % 3 == 0) add_value(&borderline, BORDERLINE * sqrt(energy) - energy / 2);
        if (hypothesis_sizes[index] == PROBE_SIZE) d->probes[probe++] = (float)energy;
        try_fit(&best, index, pull, energy, LEAST_AREA, MOST_AREA);
    }
    verdict->evidence = mean_value(&factor) - fmax(mean_value(&borderline), LEAST_BORDERLINE);
    verdict->smallest_detectable = DETECTABLE / pow(fmax(median_probe(d->probes), 1e-30), 0.25);
    if (mean_value(&borderline) <= LEAST_BORDERLINE) {
        verdict->smallest_detectable = fmax(verdict->smallest_detectable, diameters[0]);
    }
    return best;
}

static fit fit_gain_fault(const sw_detector *d)
{
    fit best = {0, 1, -INFINITY};
    for (int index = 0; index < SW_GAUGES * GAIN_CHANGES; index++) {
        double pull, energy = try_hypothesis(d, HYPOTHESES + index, &pull);
        try_fit(&best, index / GAIN_CHANGES, pull, energy, LEAST_GAIN, MOST_GAIN);
    }
    return best;
}

static int load_outside(const sw_detector *d)
{
    for (int state = 0; state < d->window.count; state++) {
        const double *loads = d->loads[state];
        for (int i = 0; i < SW_STRONG; i++) {
            double low = load_limits[0][i], high = load_limits[1][i];
            if (i) low = fmax(low, fabs(loads[0]) * ratio_limits[0][i]);
            if (i) high = fmin(high, fabs(loads[0]) * ratio_limits[1][i]);
            if (loads[i] < low - load_slack[i] || loads[i] > high + load_slack[i]) return 1;
        }
    }
    return 0;
}

static int load_too_low(const sw_detector *d)
{
    double sum = 0;
    for (int i = 0; i < SW_STRONG; i++) sum += d->evidence.moments[i][i] * sizes[i] * sizes[i];
    return sqrt(sum / dot(sizes, sizes, SW_STRONG) / d->window.count) < LEAST_LOAD;
}

/* The gauge whose zero alone has moved by far more than it may drift, or -1. */
static int jumped_gauge(const sw_evidence *e)
{
    double best = fmax(ZERO_JUMP * ZERO_JUMP, 0.9 * offset_misfit(e));
    int found = -1;
    for (int gauge = 0; gauge < SW_GAUGES && SW_GAUGES - SW_STRONG >= 2; gauge++) {
        double pull = 0, energy = 1e-30;
        for (int i = SW_STRONG; i < SW_GAUGES; i++) {
            pull += e->offsets[i] * axes[i][gauge] / e->offset_variances[i];
            energy += axes[i][gauge] * axes[i][gauge] / e->offset_variances[i];
        }
        if (pull * pull / energy > best) { best = pull * pull / energy; found = gauge; }
    }
    return found;
}

static void undecided(sw_verdict *verdict, sw_reason reason, int gauge)
{
    verdict->state = SW_UNDECIDED;
    verdict->reason = reason;
    verdict->faulty_gauge = gauge;
}

/* Damage, unless a failing gauge fits better, or nothing fits. */
static void explain(const sw_detector *d, fit damage, double misfit, double scatter, sw_verdict *verdict)
{
    fit fault = fit_gain_fault(d);
    int outside = load_outside(d);
    double allowed = MISFIT_LIMIT + (outside ? LEFT_OVER_OUTSIDE : LEFT_OVER) * misfit;
    int fault_fits = misfit - 2 * fault.gain < MISFIT_LIMIT + LEFT_OVER_OUTSIDE * misfit;
    if (fault_fits && fault.gain > fmax(damage.gain, 0) + FAULT_HANDICAP && scatter < misfit) {
        undecided(verdict, SW_UNEXPLAINED, fault.index);
    } else if (scatter > 0.3 * misfit * d->evidence.inflation || misfit - 2 * damage.gain > allowed
               || verdict->evidence <= SW_THRESHOLD) {
        undecided(verdict, outside ? SW_OUTSIDE_ENVELOPE : SW_UNEXPLAINED, -1);
    } else {
        verdict->state = SW_DAMAGED;
        verdict->diameter = diameters[hypothesis_sizes[damage.index]] * sqrt(damage.factor);
        for (int i = 0; i < 3; i++) {
            verdict->location[i] = site_origin[i] + SITE_STEP * hypothesis_sites[damage.index][i];
        }
    }
}

static void judge(sw_detector *d, sw_verdict *verdict)
{
    gather(d);
    whiten(d);
    fit damage = weigh(d, verdict);
    double misfit = dot(d->residual, d->residual, SW_PAIRS);
    double scatter = d->evidence.scatter - scatter_limits[d->window.count];
    int jumped = jumped_gauge(&d->evidence);
    if (load_too_low(d)) {
        undecided(verdict, SW_LOAD_TOO_LOW, -1);
    } else if (jumped >= 0) {
        undecided(verdict, SW_UNEXPLAINED, jumped);
    } else if (verdict->evidence > SW_THRESHOLD || scatter > 0 || misfit > MISFIT_LIMIT) {
        explain(d, damage, misfit, scatter, verdict);
    } else if (load_outside(d)) {
        undecided(verdict, SW_OUTSIDE_ENVELOPE, -1);
    } else if (verdict->smallest_detectable > LARGEST_DIAMETER) {
        undecided(verdict, SW_LOAD_TOO_LOW, -1);
    }
}
