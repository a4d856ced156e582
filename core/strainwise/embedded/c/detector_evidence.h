/* Part of strainwise_detector.c. Follows strainwise.detection.evidence.
 * States that are not used, and places beyond the last state, are zero in every column. */

static void project_loads(const sw_window *w, double loads[SW_WINDOW][SW_STRONG])
{
    for (int state = 0; state < w->count; state++) {
        for (int i = 0; i < SW_STRONG; i++) {
            loads[state][i] = dot(to_components[i], w->readings[state], SW_GAUGES);
        }
    }
}

/* Turn the rates into what a scanning logger's lag may add, in units of the noise. */
static void scale_rates(sw_window *w)
{
    long long rows = w->rows[w->count - 1] + w->lengths[w->count - 1] - w->rows[0];
    int sampled = rows >= LEAST_SAMPLED_ROWS && w->smoothness > 0;
    for (int state = 0; state < w->count; state++) {
        for (int i = 0; i < SW_GAUGES; i++) w->rates[state][i] *= sampled * lag_scales[i];
    }
}

/* Factorise the covariance in time of one channel's noise, drift and lag. */
static void factorise_time(sw_detector *d)
{
    const sw_window *w = &d->window;
    double clock[SW_WINDOW];
    int timed = DRIFT_TIME > 0;
    for (int i = 0; i < w->count; i++) timed = timed && !isnan(w->times[i]);
    for (int i = 0; i < w->count; i++) {
        double rows = (double)(w->rows[i] - w->rows[0]) + (double)w->lengths[i] / 2;
        clock[i] = timed ? (w->times[i] - w->times[0]) / fmax(DRIFT_TIME, TINY) : rows / DRIFT_ROWS;
        for (int j = 0; j <= i; j++) {
            double drift = DRIFT_VARIANCE * exp(-fabs(clock[i] - clock[j]));
            double lag = dot(w->rates[i], w->rates[j], SW_GAUGES);
            d->time_factor[AT(i, j)] = (i == j) + w->used[i] * w->used[j] * (drift + lag);
        }
    }
    cholesky(d->time_factor, (int)w->count);
}

/* Whiten a column in time, and take the unit `constant` out of it. Returns that part. */
static double centre_column(const sw_detector *d, double *column, const double *constant)
{
    for (int state = 0; state < SW_WINDOW; state++) column[state] *= d->window.used[state];
    whiten(d->time_factor, (int)d->window.count, column);
    return take_out(column, constant, SW_WINDOW);
}

/* Fill in the columns' changes and means, and the whitened `constant` at unit length. */
static void gather_columns(sw_detector *d, double *constant)
{
    const sw_window *w = &d->window;
    sw_evidence *e = &d->evidence;
    double terms[SW_TERMS + 1], rest[SW_GAUGES], rows = 0;
    for (int state = 0; state < w->count; state++) {
        split_terms(w, state, terms, rest);
        for (int i = 0; i < SW_GAUGES; i++) e->columns[i][state] = dot(to_components[i], rest, SW_GAUGES);
        for (int i = 0; i < SW_TERMS; i++) e->columns[SW_GAUGES + i][state] = terms[i];
        rows += w->used[state] * (WHITE_NOISE ? (double)w->lengths[state] : 1);
    }
    memcpy(constant, w->used, sizeof w->used);
    whiten(d->time_factor, (int)w->count, constant);
    double length = sqrt(dot(constant, constant, SW_WINDOW));
    normalise(constant, SW_WINDOW);
    for (int i = 0; i < SW_COLUMNS; i++) e->mean[i] = centre_column(d, e->columns[i], constant) / length;
    e->mean_noise = 1 / fmin(rows, MOST_AVERAGED);
    for (int i = 0; i < SW_GAUGES; i++) {
        double lag[SW_WINDOW];
        for (int state = 0; state < SW_WINDOW; state++) lag[state] = w->rates[state][i];
        e->mean_noise += square(centre_column(d, lag, constant) / length);
    }
}

/* The chance that two of the window's loads have one shape, as seen from `origin`. */
static double alike_loads(const sw_window *w, const double *origin)
{
    double shapes[SW_WINDOW][SW_STRONG], weights[SW_WINDOW], alike = 0, pairs = TINY;
    for (int state = 0; state < w->count; state++) {
        for (int i = 0; i < SW_STRONG; i++) {
            shapes[state][i] = (w->loads[state][i] - origin[i]) * clear_loads[i] * w->used[state];
        }
        weights[state] = dot(shapes[state], shapes[state], SW_STRONG);
        normalise(shapes[state], SW_STRONG);
        for (int other = 0; other < state; other++) {
            double weight = weights[state] * weights[other];
            alike += weight * pow(dot(shapes[state], shapes[other], SW_STRONG), ALIKE_POWER);
            pairs += weight;
        }
    }
    return alike / pairs;
}

/* Fill in the figures of the window's loads. Returns 0 for a hold. */
static int gather_loads(sw_detector *d)
{
    const sw_window *w = &d->window;
    sw_evidence *e = &d->evidence;
    double origin[SW_STRONG] = {0}, centre[SW_STRONG] = {0}, steady = 0, leverages = 0;
    double whole = dot(sizes, sizes, SW_STRONG);
    for (int i = 0; i < SW_STRONG; i++) {
        for (int state = 0; state < w->count; state++) {
            centre[i] += w->used[state] * w->loads[state][i] / e->states;
        }
        steady += square(centre[i] * sizes[i]) / whole;
    }
    for (int state = 0; state < w->count; state++) {
        double squares = 0, level = 0, leverage = 1e-9;
        if (!w->used[state]) continue;
        for (int i = 0; i < SW_STRONG; i++) {
            squares += square(w->loads[state][i] * sizes[i]);
            level += square(w->loads[state][i]) * weak_growth[i];
            leverage += square(w->loads[state][i] - centre[i]) * weak_growth[i];
        }
        e->load += squares / whole / e->states;
        e->peak = fmax(e->peak, sqrt(squares));
        e->level += level * leverage;
        leverages += leverage;
    }
    int varies = e->load > (1 + square(HOLD)) * steady;
    double alike = fmax(alike_loads(w, origin), alike_loads(w, centre));
    e->level /= leverages;
    e->coherence = varies ? fmax(square(alike), LEAST_COHERENCE) : 1;
    return varies;
}

/* A movement of the zeros: its `shape` in time, and what it has `beside` the main load. */
typedef struct { double shape[SW_WINDOW], beside[SW_WINDOW], gain; } movement;

/* The step at a state, or the creep for state 0, after the `earlier` movements. */
static void try_movement(const sw_detector *d, int step, const double *constant, const double *load,
                         const movement *earlier, int count, movement *m)
{
    for (int state = 0; state < SW_WINDOW; state++) m->shape[state] = step ? state >= step : state;
    centre_column(d, m->shape, constant);
    memcpy(m->beside, m->shape, sizeof m->shape);
    take_out(m->beside, load, SW_WINDOW);
    for (int i = 0; i < count; i++) {
        take_out(m->shape, earlier[i].shape, SW_WINDOW);
        take_out(m->beside, earlier[i].beside, SW_WINDOW);
    }
    m->gain = 0;
    for (int i = 0; i < SW_RESIDUALS; i++) {
        const double *column = d->evidence.columns[SW_STRONG + i];
        m->gain += square(dot(m->beside, column, SW_WINDOW)) / (1 + weak_loads[i]);
    }
    m->gain /= dot(m->beside, m->beside, SW_WINDOW) + 1e-6 * dot(m->shape, m->shape, SW_WINDOW) + 1e-12;
}

/* Whether a movement is that of one gauge, which is then left in to be named. */
static int moves_alone(const sw_evidence *e, const movement *m)
{
    double shown[SW_RESIDUALS], single[SW_RESIDUALS];
    for (int i = 0; i < SW_RESIDUALS; i++) {
        shown[i] = dot(m->beside, e->columns[SW_STRONG + i], SW_WINDOW) / sqrt(1 + weak_loads[i]);
    }
    normalise(shown, SW_RESIDUALS);
    for (int gauge = 0; gauge < SW_GAUGES && SW_RESIDUALS >= LEAST_ALONE_RESIDUALS; gauge++) {
        for (int i = 0; i < SW_RESIDUALS; i++) {
            single[i] = to_components[SW_STRONG + i][gauge] / sqrt(1 + weak_loads[i]);
        }
        normalise(single, SW_RESIDUALS);
        if (square(dot(shown, single, SW_RESIDUALS)) >= ALONE) return 1;
    }
    return 0;
}

/* Take a creep or a step of the zeros out, where it explains most of what the load does not. */
static void remove_zero_movements(sw_detector *d, const double *constant)
{
    sw_evidence *e = &d->evidence;
    movement found[ZERO_MOVEMENTS], tried;
    double load[SW_WINDOW], excess = -SW_RESIDUALS * (e->changes - 1);
    int count = 0;
    memcpy(load, e->columns[0], sizeof load);
    normalise(load, SW_WINDOW);
    for (int i = 0; i < SW_RESIDUALS; i++) {
        const double *column = e->columns[SW_STRONG + i];
        double left = dot(column, column, SW_WINDOW) - square(dot(column, load, SW_WINDOW));
        excess += left / (1 + weak_loads[i]);
    }
    if (excess <= MOVEMENT_LIMIT / 2 || e->changes <= SW_STRONG + ZERO_MOVEMENTS) return;
    for (; count < ZERO_MOVEMENTS; count++) {
        movement *best = found + count;
        best->gain = 0;
        for (int step = 0; step < d->window.count; step++) {
            try_movement(d, step, constant, load, found, count, &tried);
            if (tried.gain > best->gain) *best = tried;
        }
        if (best->gain <= fmax(MOVEMENT_LIMIT, excess / 2) || moves_alone(e, best)) break;
        normalise(best->shape, SW_WINDOW);
        normalise(best->beside, SW_WINDOW);
        excess -= best->gain;
    }
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < SW_COLUMNS; j++) take_out(e->columns[j], found[i].shape, SW_WINDOW);
    }
    e->changes -= count;
}

/* Fill in the window's evidence. Returns 0 if none of its states can be used. */
static int gather(sw_detector *d)
{
    sw_window *w = &d->window;
    sw_evidence *e = &d->evidence;
    double constant[SW_WINDOW];
    memset(e, 0, sizeof *e);
    project_loads(w, w->raw_loads);
    mend(d);
    e->states = dot(w->used, w->used, SW_WINDOW);
    if (!e->states) return 0;
    project_loads(w, w->loads);
    scale_rates(w);
    factorise_time(d);
    gather_columns(d, constant);
    if (gather_loads(d)) {
        e->changes = e->states - 1;
        remove_zero_movements(d, constant);
    } else {
        memset(e->columns, 0, sizeof e->columns);
    }
    return 1;
}
