/* The damage detector. It uses no heap: all its memory is one sw_detector, best made static.
 *
 *     sw_detector_start(&detector);
 *     for each row:  if (sw_detector_feed(&detector, readings, seconds, &verdict)) use(&verdict);
 *     if (sw_detector_finish(&detector, &verdict)) use(&verdict);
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
    SW_UNEXPLAINED
} sw_reason;

/* Numbers that do not apply are NaN. Lengths are in the model's units. */
typedef struct {
    long long row; /* the window's first, from 0 */
    int load_states;
    sw_state state;
    sw_reason reason;
    int faulty_gauge; /* or -1 */
    double evidence;  /* above SW_THRESHOLD it is an alarm */
    double smallest_detectable;
    double diameter, location[3];
} sw_verdict;

/* The rest is the detector's own. */

typedef struct {
    int count;
    double readings[SW_WINDOW][SW_GAUGES]; /* sums, until the window closes */
    double times[SW_WINDOW];
    long long rows[SW_WINDOW], lengths[SW_WINDOW];
} sw_window;

typedef struct {
    double information[SW_GAUGES][SW_STRONG][SW_STRONG], score[SW_GAUGES][SW_STRONG];
    double mean_load[SW_GAUGES][SW_STRONG], mean[SW_GAUGES], mean_variance[SW_GAUGES];
    double moments[SW_STRONG][SW_STRONG], scatter, freedom, inflation;
    double offsets[SW_GAUGES], offset_variances[SW_GAUGES];
} sw_evidence;

typedef struct {
    long long row;
    double before[2][SW_GAUGES], anchor[SW_GAUGES];
    sw_window window;
    sw_evidence evidence;
    double loads[SW_WINDOW][SW_STRONG], drift[SW_WINDOW][SW_WINDOW];
    double factor[SW_WINDOW][SW_WINDOW], columns[SW_STRONG + 2][SW_WINDOW];
    double gain[SW_PAIRS][SW_PAIRS], spread[SW_PAIRS][SW_PAIRS], residual[SW_PAIRS];
    float probes[SW_PROBES];
} sw_detector;

void sw_detector_start(sw_detector *detector);

/* Add one row in microstrain, in the order of SW_GAUGE_NAMES. `seconds` is NaN without a clock.
 * Returns 1 if that closed a window, whose verdict is then filled in. */
int sw_detector_feed(sw_detector *detector, const double readings[SW_GAUGES], double seconds,
                     sw_verdict *verdict);

/* Judge the unfinished window. Returns 0 if there is none. */
int sw_detector_finish(sw_detector *detector, sw_verdict *verdict);

#endif
