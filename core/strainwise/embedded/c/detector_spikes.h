/* Part of strainwise_detector.c. Follows strainwise.detection.spikes. */

enum { SOUND, EMPTY, SPIKE_FOUND };

static int count_cells(const unsigned char *cells, int kind)
{
    int count = 0;
    for (int i = 0; i < SW_GAUGES; i++) count += cells[i] == kind;
    return count;
}

/* Move the cells of a state that are not sound, so that their misses vanish. */
static void shift_cells(sw_detector *d, int state)
{
    int gauges[SW_GAUGES], count = 0;
    double steps[SW_GAUGES] = {0};
    for (int i = 0; i < SW_GAUGES; i++) {
        if (d->cells[state][i] != SOUND) gauges[count++] = i;
    }
    for (int i = 0; i < count; i++) {
        steps[i] = d->misses[state][gauges[i]];
        for (int j = 0; j <= i; j++) d->factor[AT(i, j)] = precision[gauges[i]][gauges[j]];
    }
    solve(d->factor, count, steps);
    for (int i = 0; i < count; i++) d->window.readings[state][gauges[i]] -= steps[i];
}

/* Choose the states that can be used, and fill their empty cells. Returns whether any was. */
static int fill_gaps(sw_detector *d)
{
    sw_window *w = &d->window;
    int usable = 0, lasting = 0, filled = 0;
    for (int state = 0; state < w->count; state++) {
        for (int i = 0; i < SW_GAUGES; i++) {
            d->cells[state][i] = isnan(w->readings[state][i]) ? EMPTY : SOUND;
            w->readings[state][i] = or_zero(w->readings[state][i]);
        }
        w->used[state] = 2 * count_cells(d->cells[state], EMPTY) < SW_GAUGES;
        usable += w->used[state] > 0;
        lasting |= w->lengths[state] > LASTING_ROWS;
    }
    for (int state = 0; state < w->count; state++) {
        if (usable < LEAST_SPIKE_STATES && lasting && w->lengths[state] <= BRIEF_ROWS) w->used[state] = 0;
        if (!w->used[state]) memset(d->cells[state], SOUND, SW_GAUGES);
        if (!count_cells(d->cells[state], EMPTY)) continue;
        for (int i = 0; i < SW_GAUGES; i++) {
            d->misses[state][i] = dot(precision[i], w->readings[state], SW_GAUGES);
        }
        shift_cells(d, state);
        filled = 1;
    }
    return filled;
}

/* Fill the misses with each gauge's departure from what the others predict. */
static void find_departures(sw_detector *d)
{
    double terms[SW_TERMS + 1], rest[SW_GAUGES];
    for (int state = 0; state < d->window.count; state++) {
        split_terms(&d->window, state, terms, rest);
        for (int i = 0; i < SW_GAUGES; i++) d->misses[state][i] = dot(precision[i], rest, SW_GAUGES);
    }
}

/* The departures less their weighted mean, or less their line in the main load. */
static void find_misses(sw_detector *d, const double *weights, int sloping)
{
    const sw_window *w = &d->window;
    double load[SW_WINDOW], total = TINY, centre = 0, spread = 0;
    find_departures(d);
    for (int state = 0; state < w->count; state++) {
        load[state] = sloping * dot(to_components[0], w->readings[state], SW_GAUGES);
        total += weights[state];
        centre += weights[state] * load[state];
    }
    for (int state = 0; state < w->count; state++) {
        load[state] -= centre / total;
        spread += weights[state] * square(load[state]) / total;
    }
    for (int i = 0; i < SW_GAUGES; i++) {
        double mean = 0, slope = 0;
        for (int state = 0; state < w->count; state++) {
            mean += weights[state] * d->misses[state][i] / total;
            slope += weights[state] * d->misses[state][i] * load[state] / total;
        }
        slope /= fmax(spread, square(HOLD / 2));
        for (int state = 0; state < w->count; state++) d->misses[state][i] -= mean + slope * load[state];
    }
}

/* A cell's miss in deviations of the noise. */
static double miss_size(const sw_detector *d, int state, int gauge)
{
    return d->window.used[state] * fabs(d->misses[state][gauge]) / sqrt(precision[gauge][gauge]);
}

/* The median over the used states of a gauge's misses, or of their sizes. */
static double median_miss(const sw_detector *d, int gauge, int of_sizes)
{
    double values[SW_WINDOW] = {0};
    int count = 0;
    for (int state = 0; state < d->window.count; state++) {
        if (!d->window.used[state]) continue;
        values[count++] = of_sizes ? miss_size(d, state, gauge) : d->misses[state][gauge];
    }
    return ranked(values, count, (count - 1) / 2);
}

/* Fill in each gauge's robust deviation, and a weight for each state by its worst miss. */
static void weigh_states(const sw_detector *d, double *deviations, double *weights)
{
    for (int i = 0; i < SW_GAUGES; i++) deviations[i] = fmax(MEDIAN_TO_DEVIATION * median_miss(d, i, 1), 1);
    for (int state = 0; state < d->window.count; state++) {
        double highest = 0;
        for (int i = 0; i < SW_GAUGES; i++) highest = fmax(highest, miss_size(d, state, i) / deviations[i]);
        weights[state] = d->window.used[state] / (1 + square(square(2 * highest / SPIKE)));
    }
}

/* The first weights come from the departures less their medians. */
static void first_weights(sw_detector *d, double *weights)
{
    double deviations[SW_GAUGES];
    find_departures(d);
    for (int i = 0; i < SW_GAUGES; i++) {
        double median = median_miss(d, i, 0);
        for (int state = 0; state < d->window.count; state++) d->misses[state][i] -= median;
    }
    weigh_states(d, deviations, weights);
}

/* Weigh the states anew, and replace the worst cell of each. Returns whether any still moves. */
static int mend_once(sw_detector *d, double *weights, int seeking, int last)
{
    sw_window *w = &d->window;
    double deviations[SW_GAUGES];
    int moving = 0;
    find_misses(d, weights, 1);
    weigh_states(d, deviations, weights);
    for (int state = 0; state < w->count; state++) {
        double largest = 0;
        int worst = -1;
        for (int i = 0; i < SW_GAUGES; i++) {
            double size = miss_size(d, state, i);
            if (d->cells[state][i] != SOUND) {
                moving |= size > SETTLED;
            } else if (seeking && size > SPIKE * deviations[i] && size > largest) {
                largest = size;
                worst = i;
            }
        }
        if (worst >= 0) d->cells[state][worst] = SPIKE_FOUND;
        moving |= worst >= 0;
        shift_cells(d, state);
        if (count_cells(d->cells[state], SPIKE_FOUND) > MOST_SPIKES || (last && worst >= 0)) {
            w->used[state] = 0;
        }
    }
    return moving;
}

/* Replace the window's spikes and empty cells by what its other readings imply. */
static void mend(sw_detector *d)
{
    sw_window *w = &d->window;
    double weights[SW_WINDOW] = {0};
    int doubtful = fill_gaps(d), enough = dot(w->used, w->used, SW_WINDOW) >= LEAST_SPIKE_STATES;
    find_misses(d, w->used, 0);
    for (int state = 0; state < w->count; state++) {
        for (int i = 0; i < SW_GAUGES; i++) doubtful |= miss_size(d, state, i) > SPIKE - 1;
    }
    if (doubtful) first_weights(d, weights);
    for (int turn = 0; doubtful && turn < MENDING_ROUNDS; turn++) {
        int seeking = turn >= FITTING_ROUNDS;
        doubtful = mend_once(d, weights, seeking && enough, turn == MENDING_ROUNDS - 1) || !seeking;
    }
    for (int state = 0; state < w->count; state++) {
        w->spikes += count_cells(d->cells[state], SPIKE_FOUND) > 0;
    }
}

/* The gauge that has had spikes in many of the window's states, or -1. */
static int spiky_gauge(const sw_detector *d)
{
    double most = SPIKY_SHARE * SW_WINDOW;
    int found = -1;
    for (int i = 0; i < SW_GAUGES; i++) {
        double spikes = 0;
        for (int state = 0; state < d->window.count; state++) {
            spikes += d->window.used[state] * (d->cells[state][i] == SPIKE_FOUND);
        }
        if (spikes > most) { most = spikes; found = i; }
    }
    return found;
}
