/* Cuts the readings into load states and windows, as strainwise.channels.windows does. */
#include "strainwise_detector.h"

#include <math.h>
#include <string.h>

#include "detector_tables.h"

#include "detector_algebra.h"
#include "detector_baseline.h"
#include "detector_spikes.h"
#include "detector_evidence.h"
#include "detector_statistic.h"
#include "detector_search.h"
#include "detector_causes.h"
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
    return step > JUMP && !(has_slope && distance(row, ahead) <= BEND_JUMP + BEND_SHARE * step);
}

static int overdue(const sw_detector *d, double seconds)
{
    long long rows = d->row - d->window.rows[0];
    if (fabs(seconds - d->time_before) > PAUSE) return 1;
    if (rows < SW_WINDOW) return 0;
    return isnan(d->window.times[0]) ? rows >= LONGEST : fabs(seconds - d->window.times[0]) >= DURATION;
}

/* Add the last row's rate to its state, now that the `next` row is known. NULL means none. */
static void add_rate(sw_detector *d, const double *next)
{
    sw_window *w = &d->window;
    for (int i = 0; i < SW_GAUGES; i++) {
        double into = or_zero(d->before[1][i] - d->before[0][i]);
        double onward = next ? or_zero(next[i] - d->before[1][i]) : into;
        w->rates[w->count - 1][i] += (into + onward) / 2;
        w->smoothness += square(into) - square(onward - into);
    }
}

static void add_row(sw_open_state *state, const double *row)
{
    int whole = !isnan(dot(row, row, SW_GAUGES));
    for (int i = 0; i < SW_GAUGES; i++) {
        state->sums[i] += or_zero(row[i]);
        state->counts[i] += !isnan(row[i]);
        if (whole) state->whole_sums[i] += row[i];
    }
    state->whole += whole;
}

/* Fill in a state's `travel` since the load last turned round, in the terms' directions. */
static void follow(sw_path *path, const double *readings, double *travel)
{
    double step[SW_GAUGES];
    for (int i = 0; i < SW_GAUGES; i++) step[i] = or_zero(readings[i] - path->last[i]);
    if (distance(readings, path->last) > JUMP) {
        if (dot(step, path->move, SW_GAUGES) < 0) memcpy(path->turn, path->last, sizeof step);
        memcpy(path->move, step, sizeof step);
    }
    memcpy(path->last, readings, sizeof step);
    for (int i = 0; i < SW_GAUGES; i++) step[i] = or_zero(readings[i] - path->turn[i]);
    for (int i = 0; i < SW_DIRECTIONS; i++) travel[i] = dot(to_directions[i], step, SW_GAUGES);
}

/* Rows with an empty cell are left out of the mean, so that all gauges stay at one load. */
static void close_state(sw_detector *d)
{
    sw_window *w = &d->window;
    const sw_open_state *own = &d->state;
    int state = (int)w->count - 1, whole = own->whole > 0;
    double rows = (double)w->lengths[state];
    for (int i = 0; i < SW_GAUGES; i++) whole = whole && 2 * own->counts[i] > rows;
    for (int i = 0; i < SW_GAUGES; i++) {
        double mean = 2 * own->counts[i] > rows ? own->sums[i] / own->counts[i] : NAN;
        w->readings[state][i] = whole ? own->whole_sums[i] / own->whole : mean;
        w->rates[state][i] /= rows;
    }
    follow(&d->path, w->readings[state], w->travel[state]);
    memset(&d->state, 0, sizeof d->state);
}

/* Add a row to its state and window. Returns 1 if it closed the window before. */
static int take_row(sw_detector *detector, const double *row, double seconds, sw_verdict *verdict)
{
    sw_window *w = &detector->window;
    int moved = jumps(detector, row) || distance(row, detector->state.anchor) > STRIDE;
    int closed = w->count && ((moved && w->count == SW_WINDOW) || overdue(detector, seconds));
    if (w->count) add_rate(detector, row);
    if (w->count && (moved || closed)) close_state(detector);
    if (closed) {
        judge(detector, verdict);
        memset(w, 0, sizeof *w);
    }
    if (moved || !w->count) {
        w->rows[w->count] = detector->row;
        w->times[w->count++] = seconds;
        memcpy(detector->state.anchor, row, sizeof detector->before[0]);
    }
    add_row(&detector->state, row);
    w->lengths[w->count - 1]++;
    memcpy(detector->before[0], detector->before[1], sizeof detector->before[0]);
    memcpy(detector->before[1], row, sizeof detector->before[0]);
    detector->time_before = seconds;
    detector->row++;
    return closed;
}

#define LATEST 5

/* By how much a cell of the latest rows lies off the line between its neighbours in time.
 * It is NaN beside a pause. */
static double bend(const sw_latest *latest, int row, int gauge)
{
    const double *times = latest->times + row;
    if (fabs(times[0] - times[-1]) > PAUSE || fabs(times[1] - times[0]) > PAUSE) return NAN;
    return fabs(latest->rows[row][gauge] - (latest->rows[row - 1][gauge] + latest->rows[row + 1][gauge]) / 2);
}

static int count_bends(const sw_latest *latest, int row, double limit)
{
    int count = 0;
    for (int i = 0; i < SW_GAUGES; i++) count += bend(latest, row, i) > limit;
    return count;
}

/* Whether one of the last two rows may be a spike. So that a verdict is not late, the very last
 * is trusted where it may close the window, and keeps its course or plainly brings a new load. */
static int must_wait(const sw_detector *d, int at)
{
    const sw_latest *latest = &d->latest;
    if (at < LATEST - 1) {
        int bends = count_bends(latest, at, SPIKE_BEND);
        return bends > 0 && bends <= MOST_BENDS;
    }
    if (d->window.count < SW_WINDOW && !overdue(d, latest->times[at])) return 1;
    int on_course = !count_bends(latest, at - 1, SPIKE_BEND / 2);
    return !on_course && count_bends(latest, at - 1, SPIKE_BEND) < NEW_LOAD_BENDS;
}

/* Take waiting rows, without their lone spikes, until one closes a window. */
static int take_waiting(sw_detector *d, int end, sw_verdict *verdict)
{
    sw_latest *latest = &d->latest;
    while (latest->waiting) {
        int at = LATEST - (int)latest->waiting, told = at == LATEST / 2;
        double row[SW_GAUGES];
        if (!told && !end && must_wait(d, at)) break;
        memcpy(row, latest->rows[at], sizeof row);
        int quiet = told && count_bends(latest, at, SPIKE_BEND) <= MOST_BENDS;
        for (int i = 0; quiet && i < SW_GAUGES; i++) {
            double own = bend(latest, at, i), around = fmax(bend(latest, at - 1, i), bend(latest, at + 1, i));
            if (own > SPIKE_BEND && own > LONE_BEND * around) row[i] = NAN;
        }
        latest->waiting--;
        if (take_row(d, row, latest->times[at], verdict)) return 1;
    }
    return 0;
}

void sw_detector_start(sw_detector *detector)
{
    memset(detector, 0, sizeof *detector);
    for (int i = 0; i < SW_GAUGES; i++) {
        detector->before[0][i] = detector->before[1][i] = NAN;
        for (int row = 0; row < LATEST; row++) detector->latest.rows[row][i] = NAN;
    }
}

int sw_detector_feed(sw_detector *detector, const double readings[SW_GAUGES], double seconds,
                     sw_verdict *verdict)
{
    sw_latest *latest = &detector->latest;
    memmove(latest->rows, latest->rows + 1, (LATEST - 1) * sizeof *latest->rows);
    memmove(latest->times, latest->times + 1, (LATEST - 1) * sizeof *latest->times);
    for (int i = 0; i < SW_GAUGES; i++) {
        latest->rows[LATEST - 1][i] = fabs(readings[i]) < SW_ABSURD ? readings[i] : NAN;
    }
    latest->times[LATEST - 1] = seconds;
    latest->waiting++;
    return take_waiting(detector, 0, verdict);
}

int sw_detector_finish(sw_detector *detector, sw_verdict *verdict)
{
    if (take_waiting(detector, 1, verdict)) return 1;
    if (!detector->window.count) return 0;
    long long row = detector->row;
    add_rate(detector, NULL);
    close_state(detector);
    judge(detector, verdict);
    sw_detector_start(detector);
    detector->row = row;
    return 1;
}
