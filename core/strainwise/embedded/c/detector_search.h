/* Part of strainwise_detector.c. Follows strainwise.detection.search. */

/* The log Bayes factor of all hypotheses. The best one, scaled in `area`, explains so much of
 * the misfit. */
typedef struct { double log_odds; int index; double area, explained; } damage_fit;

/* How far a hypothesis would move the residual, squared, and how much of the residual it meets. */
static double try_hypothesis(const sw_detector *d, int index, double *pull)
{
    double moved[SW_VALUES] = {0};
    for (int k = 0; k < SW_READINGS; k++) {
        for (int a = 0; a < SW_STRONG; a++) {
            const int16_t *own = slopes[index] + a * SW_RESIDUALS;
            double load = d->readings.rows[k][a] * slope_steps[index];
            for (int i = 0; i < SW_RESIDUALS; i++) moved[k * SW_RESIDUALS + i] += load * own[i];
        }
    }
    whiten(d->factor, SW_VALUES, moved);
    *pull = dot(moved, d->residual, SW_VALUES);
    return dot(moved, moved, SW_VALUES);
}

/* Fill in the evidence for damage, after the trial of a healthy part. */
static damage_fit search(sw_detector *d, sw_verdict *verdict)
{
    damage_fit fit = {-INFINITY, 0, 1, -INFINITY};
    double borderline = -INFINITY;
    int sampled = 0;
    for (int index = 0, probe = 0; index < HYPOTHESES; index++) {
        double pull, energy = try_hypothesis(d, index, &pull);
        double area = fmin(fmax(pull / (energy + TINY), LEAST_AREA), MOST_AREA);
        double explained = area * (2 * pull - area * energy);
        if (!index || explained > fit.explained + TIE * fabs(fit.explained)) {
            fit = (damage_fit){fit.log_odds, index, area, explained};
        }
        fit.log_odds = log_add(fit.log_odds, pull - energy / 2);
        if (hypothesis_sizes[index] == PROBE_SIZE) d->probes[probe++] = energy;
        if (index % BORDERLINE_STEP) continue;
        borderline = log_add(borderline, BORDERLINE * sqrt(energy) - energy / 2);
        sampled++;
    }
    fit.log_odds -= log(HYPOTHESES);
    borderline -= log(sampled);
    double median = ranked(d->probes, SW_PROBES, SW_PROBES / 2);
    double smallest = DETECTABLE / sqrt(sqrt(fmax(median, 1e-30)));
    verdict->smallest_detectable = borderline > PLAIN_LEVEL ? smallest : fmax(smallest, diameters[0]);
    verdict->evidence = fit.log_odds - fmax(borderline, PLAIN_LEVEL);
    verdict->threshold = thresholds[(int)dot(d->readings.present, d->readings.present, MEAN)];
    return fit;
}
