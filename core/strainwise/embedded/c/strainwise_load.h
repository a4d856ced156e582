/* The load estimator. It keeps no state and uses no heap. */
#ifndef STRAINWISE_LOAD_H
#define STRAINWISE_LOAD_H

#include "strainwise.h"

typedef enum {
    SW_LOAD_OK,
    SW_LOAD_AMBIGUOUS,    /* the gauges cannot tell this load from others */
    SW_LOAD_OUT_OF_RANGE, /* larger than the envelope allows, or reversed */
    SW_LOAD_UNEXPLAINED,  /* no load of the envelope gives these readings */
    SW_LOAD_MISSING       /* a reading is NaN, and so are all results */
} sw_load_status;

/* `values` are named by SW_LOAD_NAMES: the inverse safety factor, its 95% interval, the size of
 * each load, the position of each roving force, then displacements and virtual gauges. */
typedef struct {
    double values[SW_LOAD_VALUES];
    sw_load_status status;
} sw_load;

enum { SW_ISF, SW_ISF_LOW, SW_ISF_HIGH, SW_FIRST_SIZE };

/* `readings` are in microstrain, in the order of SW_GAUGE_NAMES. */
void sw_estimate_load(const double readings[SW_GAUGES], sw_load *load);

#endif
