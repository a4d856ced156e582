/* The damage detector. It uses no heap: all its memory is one sw_detector, best made static.
 *
 *     sw_detector_start(&detector);
 *     for each row:  if (sw_detector_feed(&detector, readings, seconds, &verdict)) use(&verdict);
 *     while (sw_detector_finish(&detector, &verdict)) use(&verdict);
 */
#ifndef STRAINWISE_DETECTOR_H
#define STRAINWISE_DETECTOR_H

#include "strainwise.h"

typedef enum { SW_HEALTHY, SW_DAMAGED, SW_UNDECIDED } sw_state;

typedef enum {
    SW_NO_REASON,
    SW_LOAD_TOO_LOW,
    SW_OUTSIDE_ENVELOPE,
    SW_TOO_FEW_GAUGES,
    SW_UNEXPLAINED,
    SW_UNCALIBRATED /* the part differs from its model: calibrate, and export again */
} sw_reason;

/* Numbers that do not apply are NaN. Lengths are in the model's units. */
typedef struct {
    long long row; /* the window's first, from 0 */
    int load_states;
    sw_state state;
    sw_reason reason;
    int faulty_gauge; /* or -1 */
    double evidence;  /* above `threshold` it is an alarm */
    double smallest_detectable;
    double diameter, location[3]; /* NaN if damaged in a way that no listed damage fits */
    double threshold;             /* SW_THRESHOLD where all loads vary, and near it otherwise */
} sw_verdict;

/* The rest is the detector's own. */

#define SW_RESIDUALS (SW_GAUGES - SW_STRONG)
#define SW_READINGS (SW_STRONG + 1)
#define SW_VALUES (SW_READINGS * SW_RESIDUALS)
#define SW_COLUMNS (SW_GAUGES + SW_TERMS)
#define SW_TRIANGLE(size) ((size) * ((size) + 1) / 2)

/* The latest rows as they came. The last two may be `waiting` to be told from a spike. */
typedef struct {
    double rows[5][SW_GAUGES], times[5];
    long long waiting;
} sw_latest;

/* Sums over the rows of the unfinished load state: of all cells, and of rows without a gap. */
typedef struct {
    double anchor[SW_GAUGES], sums[SW_GAUGES], counts[SW_GAUGES], whole_sums[SW_GAUGES], whole;
} sw_open_state;

/* Where the load last turned round, the last state, and the last step that moved the load. */
typedef struct {
    double turn[SW_GAUGES], last[SW_GAUGES], move[SW_GAUGES];
} sw_path;

typedef struct {
    long long count, rows[SW_WINDOW], lengths[SW_WINDOW];
    double readings[SW_WINDOW][SW_GAUGES], rates[SW_WINDOW][SW_GAUGES];
    double times[SW_WINDOW], travel[SW_WINDOW][SW_DIRECTIONS], smoothness;
    double used[SW_WINDOW], spikes; /* `used` is 1 or 0 */
    double raw_loads[SW_WINDOW][SW_STRONG], loads[SW_WINDOW][SW_STRONG];
} sw_window;

/* A column is a load component, a residual, or one of the baseline's terms. */
typedef struct {
    double columns[SW_COLUMNS][SW_WINDOW], mean[SW_COLUMNS];
    double changes, mean_noise, states, load, peak, level, coherence;
} sw_evidence;

/* The equivalent readings. The last is the mean. */
typedef struct {
    double rows[SW_READINGS][SW_COLUMNS], present[SW_READINGS], noise[SW_READINGS];
    double variances[SW_RESIDUALS], freedom, scatter, moved_zeros;
} sw_readings;

typedef struct {
    long long row;
    double before[2][SW_GAUGES], time_before;
    sw_latest latest;
    sw_open_state state;
    sw_path path;
    sw_window window;
    sw_evidence evidence;
    sw_readings readings;
    double misses[SW_WINDOW][SW_GAUGES], time_factor[SW_TRIANGLE(SW_WINDOW)];
    double covariance[SW_TRIANGLE(SW_VALUES)], factor[SW_TRIANGLE(SW_VALUES)];
    double residual[SW_VALUES], probes[SW_PROBES];
    unsigned char cells[(SW_WINDOW + 7) / 8 * 8][SW_GAUGES];
} sw_detector;

void sw_detector_start(sw_detector *detector);

/* Add one row in microstrain, in the order of SW_GAUGE_NAMES. `seconds` is NaN without a clock.
 * Returns 1 if that closed a window, whose verdict is then filled in. A row that looks like a
 * spike counts only once the next two have come. */
int sw_detector_feed(sw_detector *detector, const double readings[SW_GAUGES], double seconds,
                     sw_verdict *verdict);

/* Judge the unfinished window. Returns 0 if there is none. If a row that looked like a spike
 * has begun another, a further call judges that. Later rows may have a new zero. */
int sw_detector_finish(sw_detector *detector, sw_verdict *verdict);

#endif
