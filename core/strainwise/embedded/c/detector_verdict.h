/* Part of strainwise_detector.c. Follows strainwise.embedded.device. */

/* What a window shows against a healthy part. `readings` counts the equivalent ones. */
typedef struct { double likelihood, misfit, limit, outside; int readings; damage_fit damage; } figures;

static void undecided(sw_verdict *verdict, sw_reason reason, int gauge)
{
    verdict->state = SW_UNDECIDED;
    verdict->reason = reason;
    verdict->faulty_gauge = gauge;
}

/* The log odds of a listed damage. The best may leave a share of what it explains, as noise. */
static double damage_odds(const figures *f)
{
    double explained = fmax(f->damage.explained, 0), left = f->misfit - explained;
    double values = fmax(f->readings * SW_RESIDUALS, 1);
    double variance = fmax(fmin(left, values + COARSE_ERROR * explained) / values, 1);
    double allowance = (left - left / variance - values * log(variance)) / 2;
    return fmax(f->damage.log_odds, f->damage.explained / 2 - log(HYPOTHESES) + allowance);
}

/* The likeliest cause apart from a gauge. Fills in the `odds` of each. */
static int likeliest_cause(sw_detector *d, const figures *f, double *odds)
{
    int best = CAUSE_DAMAGE;
    for (int kind = 0; kind < CAUSE_KINDS; kind++) odds[kind] = -INFINITY;
    odds[CAUSE_DAMAGE] = damage_odds(f);
    for (int i = 0; i < CAUSES; i++) {
        int kind = (int)causes[i][CAUSE_KIND];
        if (kind == CAUSE_MOVED_ZEROS && !d->readings.present[MEAN]) continue;
        odds[kind] = log_add(odds[kind], try_cause(d, causes[i]) - f->likelihood);
    }
    for (int kind = 0; kind < CAUSE_KINDS; kind++) best = odds[kind] > odds[best] ? kind : best;
    return best;
}

static void locate(const damage_fit *damage, sw_verdict *verdict)
{
    verdict->diameter = diameters[hypothesis_sizes[damage->index]] * sqrt(damage->area);
    for (int i = 0; i < 3; i++) {
        verdict->location[i] = site_origin[i] + SITE_STEP * hypothesis_sites[damage->index][i];
    }
}

/* An alarm is damage, unless a gauge, the load, the zeros or the model explain it better. */
static void explain(sw_detector *d, const figures *f, sw_verdict *verdict)
{
    double odds[CAUSE_KINDS], left = f->misfit - f->damage.explained - f->limit;
    int cause = likeliest_cause(d, f, odds), scatters = only_scatter(d);
    double best = odds[cause];
    if (cause == CAUSE_DAMAGE && left > COARSE_LEFT_OVER * f->misfit) {
        cause = odds[CAUSE_MODEL] > odds[CAUSE_UNLISTED] ? CAUSE_MODEL : CAUSE_UNLISTED;
    }
    double beyond_noise = f->misfit - f->damage.explained - f->readings * SW_RESIDUALS;
    if (cause == CAUSE_UNLISTED && beyond_noise < COARSE_ERROR * f->misfit) cause = CAUSE_DAMAGE;
    int changed = cause == CAUSE_DAMAGE || cause == CAUSE_UNLISTED;
    int plain = f->misfit > PLAIN_MISFIT * f->limit;
    int fits = plain && cause == CAUSE_DAMAGE && left < LEFT_OVER * f->misfit;
    gauge_fault fault = likeliest_fault(d, plain);
    int confined = fault.misfit < f->limit + (1 - EXPLAINED_SHARE) * f->misfit;
    double needed = fmax(best + (changed && !scatters) * fault.margin, 0);
    if (confined && fault.likelihood - f->likelihood > needed) {
        undecided(verdict, SW_UNEXPLAINED, fault.gauge);
    } else if (!fits && f->outside > OUTSIDE_DOMINANCE * peak_departure(d)) {
        undecided(verdict, SW_OUTSIDE_ENVELOPE, -1);
    } else if (!changed) {
        undecided(verdict, cause == CAUSE_MODEL ? SW_UNCALIBRATED : SW_UNEXPLAINED, -1);
    } else if (scatters) {
        undecided(verdict, f->outside > 0 ? SW_OUTSIDE_ENVELOPE : SW_UNEXPLAINED, -1);
    } else {
        verdict->state = SW_DAMAGED;
        if (cause == CAUSE_DAMAGE) locate(&f->damage, verdict);
    }
}

/* Judge a window whose evidence has been gathered. */
static void decide(sw_detector *d, sw_verdict *verdict)
{
    figures f;
    int blamed = reduce(d), spiky = spiky_gauge(d), scatters = excess_scatter(&d->readings) > 0;
    new_trial(d);
    f.likelihood = finish_trial(d);
    f.misfit = trial_misfit(d);
    f.readings = (int)dot(d->readings.present, d->readings.present, SW_READINGS);
    f.limit = misfit_limits[f.readings];
    f.outside = window_outside(d);
    f.damage = search(d, verdict);
    if (spiky >= 0) blamed = spiky;
    if (scatters && blamed < 0) blamed = scattering_gauge(d);
    if (d->evidence.load < square(LEAST_LOAD)) {
        undecided(verdict, SW_LOAD_TOO_LOW, -1);
    } else if (blamed >= 0 && SUSPECTS) {
        undecided(verdict, SW_UNEXPLAINED, blamed);
    } else if (verdict->evidence > verdict->threshold || f.misfit > f.limit) {
        explain(d, &f, verdict);
    } else if (f.outside > 0) {
        undecided(verdict, SW_OUTSIDE_ENVELOPE, -1);
    } else if (scatters || blamed >= 0) {
        undecided(verdict, SW_UNEXPLAINED, -1);
    } else if (verdict->smallest_detectable > LARGEST_DIAMETER) {
        undecided(verdict, SW_LOAD_TOO_LOW, -1);
    } else if (isfinite(verdict->evidence)) {
        verdict->state = SW_HEALTHY;
    } else {
        undecided(verdict, SW_UNEXPLAINED, -1);
    }
}

static void judge(sw_detector *d, sw_verdict *verdict)
{
    const sw_window *w = &d->window;
    *verdict = (sw_verdict){
        w->rows[0], (int)w->count, SW_UNDECIDED, SW_NO_REASON, -1, NAN, NAN, NAN, {NAN, NAN, NAN}, NAN};
    int missing = missing_gauge(w), still = still_gauge(w);
    if (missing < 0 && still >= 0) {
        undecided(verdict, SW_UNEXPLAINED, still);
    } else if (missing >= 0 || !gather(d)) {
        undecided(verdict, SW_TOO_FEW_GAUGES, missing);
    } else {
        decide(d, verdict);
    }
}
