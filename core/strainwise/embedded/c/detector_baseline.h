/* Part of strainwise_detector.c. Follows strainwise.detection.terms and .bounds, and
 * strainwise.channels.health. */

/* The baseline's terms for one state, and its readings less what those terms add. */
static void split_terms(const sw_window *w, int state, double *terms, double *rest)
{
    const double *moved = w->travel[state];
    double load[SW_DIRECTIONS], all[SW_TRIANGLE(SW_DIRECTIONS) + SW_DIRECTIONS + 5];
    int at = 0;
    for (int i = 0; i < SW_DIRECTIONS; i++) {
        load[i] = dot(to_directions[i], w->readings[state], SW_GAUGES);
    }
    for (int i = 0; i < SW_DIRECTIONS; i++) {
        for (int j = i; j < SW_DIRECTIONS; j++) all[at++] = load[i] * load[j];
    }
    all[at++] = load[0] * load[0] * load[0];
    all[at++] = fmin(fmax(SHARP * moved[0], -1), 1);
    for (int i = 0; i < SW_DIRECTIONS; i++) all[at++] = moved[i];
    all[at++] = moved[0] * fabs(moved[0]);
    all[at++] = fmin(load[0] - baseline_limits[0], 0);
    all[at] = fmax(load[0] - baseline_limits[1], 0);
    memcpy(rest, w->readings[state], sizeof w->readings[state]);
    for (int term = 0; term < SW_TERMS; term++) {
        terms[term] = all[kept_terms[term]];
        for (int i = 0; i < SW_GAUGES; i++) rest[i] -= coefficients[term * SW_GAUGES + i] * terms[term];
    }
}

/* The first gauge that mostly lacks a possible reading, or -1. */
static int missing_gauge(const sw_window *w)
{
    int present[SW_GAUGES] = {0}, filled = 0;
    for (int state = 0; state < w->count; state++) {
        int any = 0;
        for (int i = 0; i < SW_GAUGES; i++) {
            int possible = fabs(w->readings[state][i]) < IMPOSSIBLE;
            present[i] += possible;
            any |= possible;
        }
        filled += any;
    }
    for (int i = 0; i < SW_GAUGES; i++) {
        if (2 * present[i] <= filled) return i;
    }
    return -1;
}

typedef struct { double low, high; int count; } range;

/* That of one gauge's readings, or of what the others predict for it. Unless `only` is NaN, it
 * covers the states in which the gauge reads just that. */
static range range_of(const sw_window *w, int gauge, int predicted, double only)
{
    range found = {NAN, NAN, 0};
    for (int state = 0; state < w->count; state++) {
        const double *row = w->readings[state];
        if (!isnan(only) && row[gauge] != only) continue;
        double value = predicted ? dot(predictor[gauge], row, SW_GAUGES) : row[gauge];
        found = (range){fmin(found.low, value), fmax(found.high, value), found.count + 1};
    }
    return found;
}

static double span(range own)
{
    return own.high - own.low;
}

/* The first gauge that stands still, or is clipped, while the others say that it must move. */
static int still_gauge(const sw_window *w)
{
    double usual = 0;
    for (int i = 0; i < SW_GAUGES; i++) usual += span(range_of(w, i, 0, NAN)) / SW_GAUGES;
    for (int i = 0; i < SW_GAUGES; i++) {
        range own = range_of(w, i, 0, NAN);
        double wanted = span(range_of(w, i, 1, NAN)), unsure = MODEL_DOUBT * usual + noise_spans[i];
        double allowed = fmin(fmax(STILL_SHARE * wanted, NOISE_SPAN), MOST_STILL_SHARE * wanted);
        if (wanted - unsure > CLEAR_SPAN * CLEAR_CHANGE && span(own) < allowed) return i;
        for (int end = 0; end < 2; end++) {
            range there = range_of(w, i, 1, end ? own.high : own.low);
            int moved = span(there) - unsure > CLEAR_CHANGE + CLIPPED_SHARE * wanted;
            if (moved && there.count >= LEAST_CLIPPED) return i;
        }
    }
    return -1;
}

/* How far a load lies beyond the envelope, where each gauge may be off by `unsure` more. */
static double beyond_envelope(const double *loads, double unsure)
{
    double sum = 0, least = 0, most = 0;
    for (int i = 0; i < SW_STRONG; i++) {
        double slack = ENVELOPE_DEVIATIONS * (load_noise[i] + unsure / sizes[i]);
        double low = load_limits[0][i], high = load_limits[1][i];
        if (i) {
            low = fmax(low, fmin(least * ratio_limits[0][i], most * ratio_limits[0][i]));
            high = fmin(high, fmax(least * ratio_limits[1][i], most * ratio_limits[1][i]));
        } else {
            least = fmax(fabs(loads[0]) - slack, 0);
            most = fabs(loads[0]) + slack;
        }
        sum += square(fmax(fmax(low - loads[i], loads[i] - high) - slack, 0) * sizes[i]);
    }
    return sqrt(sum);
}

/* The same for a window. As many of its states as had spikes may seem outside for that reason. */
static double window_outside(const sw_detector *d)
{
    const sw_window *w = &d->window;
    double excess[SW_WINDOW] = {0};
    int count = (int)w->count;
    for (int state = 0; state < count; state++) {
        double lag = sqrt(dot(w->rates[state], w->rates[state], SW_GAUGES));
        excess[state] = beyond_envelope(w->raw_loads[state], lag + d->readings.moved_zeros / 2);
    }
    return ranked(excess, count, (int)fmax(count - 1 - w->spikes, 0));
}
