/* Cuts the readings into load states and windows, as strainwise.monitoring.windows does. */
#include "strainwise_detector.h"

#include <math.h>
#include <string.h>

#include "detector_tables.h"

#include "detector_evidence.h"
#include "detector_verdict.h"

/* The root-mean-square difference; a missing value counts as none. */
static double distance(const double *first, const double *second)
{
    double sum = 0;
    for (int i = 0; i < SW_GAUGES; i++) {
        double step = first[i] - second[i];
        if (!isnan(step)) sum += step * step;
    }
    return sqrt(sum / SW_GAUGES);
}

/* Whether a row continues neither the level nor the slope of the rows before it. */
static int jumps(const sw_detector *d, const double *row)
{
    double ahead[SW_GAUGES], step = distance(row, d->before[1]);
    int has_slope = 0;
    for (int i = 0; i < SW_GAUGES; i++) {
        ahead[i] = 2 * d->before[1][i] - d->before[0][i];
        has_slope = has_slope || !isnan(ahead[i]);
    }
    return step > JUMP && !(has_slope && distance(row, ahead) <= sqrt(3) * JUMP + 0.2 * step);
}

static int overdue(const sw_detector *d, double seconds)
{
    long long rows = d->row - d->window.rows[0];
    if (rows < SW_WINDOW) return 0;
    return isnan(d->window.times[0]) ? rows >= LONGEST : fabs(seconds - d->window.times[0]) >= DURATION;
}

void sw_detector_start(sw_detector *detector)
{
    memset(detector, 0, sizeof *detector);
    for (int i = 0; i < SW_GAUGES; i++) detector->before[0][i] = detector->before[1][i] = NAN;
}

int sw_detector_finish(sw_detector *detector, sw_verdict *verdict)
{
    sw_window *w = &detector->window;
    if (!w->count) return 0;
    *verdict = (sw_verdict){
        w->rows[0], w->count, SW_HEALTHY, SW_NO_REASON, -1, NAN, NAN, NAN, {NAN, NAN, NAN}};
    for (int i = SW_GAUGES - 1; i >= 0; i--) {
        for (int state = 0; state < w->count; state++) {
            w->readings[state][i] /= (double)w->lengths[state];
            if (isnan(w->readings[state][i])) undecided(verdict, SW_TOO_FEW_GAUGES, i);
        }
    }
    if (verdict->state == SW_HEALTHY) judge(detector, verdict);
    memset(w, 0, sizeof *w);
    return 1;
}

int sw_detector_feed(sw_detector *detector, const double readings[SW_GAUGES], double seconds,
                     sw_verdict *verdict)
{
    sw_window *w = &detector->window;
    double row[SW_GAUGES];
    for (int i = 0; i < SW_GAUGES; i++) row[i] = fabs(readings[i]) < SW_ABSURD ? readings[i] : NAN;
    int moved = jumps(detector, row) || distance(row, detector->anchor) > STRIDE;
    int full = (moved && w->count == SW_WINDOW) || overdue(detector, seconds);
    int closed = full && sw_detector_finish(detector, verdict);
    if (moved || !w->count) {
        w->rows[w->count] = detector->row;
        w->times[w->count++] = seconds;
        memcpy(detector->anchor, row, sizeof row);
    }
    for (int i = 0; i < SW_GAUGES; i++) w->readings[w->count - 1][i] += row[i];
    w->lengths[w->count - 1]++;
    memcpy(detector->before[0], detector->before[1], sizeof row);
    memcpy(detector->before[1], row, sizeof row);
    detector->row++;
    return closed;
}
