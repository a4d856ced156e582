/* Checks this build against results from Python. It returns 0 if all agree.
 *
 *     cc -std=c99 -O2 *.c -lm -o selftest && ./selftest
 */
#include <math.h>
#include <stdio.h>

#include "strainwise.h"

#include "selftest_vectors.h"

#define TOLERANCE 1e-5 /* relative, or absolute for values below one */

static double worst;

static void check(double found, double expected)
{
    double error = fabs(found - expected) / fmax(fabs(expected), 1);
    if (isnan(found) && isnan(expected)) return;
    worst = fmax(worst, isnan(error) ? INFINITY : error);
}

static int report(const char *part, long constant_bytes, long working_bytes)
{
    int failed = worst > TOLERANCE;
    printf("%s: %s, largest difference %.1e; %ld bytes of constants, %ld of working memory\n", part,
           failed ? "FAILED" : "passed", worst, constant_bytes, working_bytes);
    worst = 0;
    return failed;
}

#ifdef SW_HAS_LOAD
#include "strainwise_load.h"

static int test_load(void)
{
    sw_load load;
    for (int row = 0; row < LOAD_ROWS; row++) {
        sw_estimate_load(load_readings[row], &load);
        for (int i = 0; i < SW_LOAD_VALUES; i++) check(load.values[i], load_expected[row][i]);
        check(load.status, load_expected[row][SW_LOAD_VALUES]);
    }
    return report("load estimator", SW_LOAD_CONSTANT_BYTES, (long)sizeof load);
}
#endif

#ifdef SW_HAS_DETECTOR
#include "strainwise_detector.h"

static int test_detector(void)
{
    static sw_detector detector;
    sw_verdict v;
    int count = 0;
    sw_detector_start(&detector);
    for (int row = 0; row < DETECTOR_ROWS + 3; row++) {
        int closed = row >= DETECTOR_ROWS
                         ? sw_detector_finish(&detector, &v)
                         : sw_detector_feed(&detector, detector_readings[row], detector_times[row], &v);
        if (!closed || count++ >= VERDICTS) continue;
        double found[] = {(double)v.row, v.load_states, v.state, v.reason, v.faulty_gauge, v.evidence,
                          v.smallest_detectable, v.diameter, v.location[0], v.location[1], v.location[2],
                          v.threshold};
        for (int i = 0; i < 12; i++) check(found[i], detector_expected[count - 1][i]);
    }
    check(count, VERDICTS);
    return report("damage detector", SW_DETECTOR_CONSTANT_BYTES, (long)sizeof detector);
}
#endif

#ifdef SW_HAS_NETWORKS
#include "strainwise_networks.h"

static int test_networks(void)
{
    for (int row = 0; row < NETWORK_ROWS; row++) {
#ifdef SW_HAS_ISF_NETWORK
        check(sw_isf_network(network_readings[row]), isf_expected[row]);
#endif
#ifdef SW_HAS_DAMAGE_NETWORK
        check(sw_damage_network(network_readings[row]), damage_expected[row]);
#endif
    }
    return report("networks", SW_NETWORKS_CONSTANT_BYTES, SW_NETWORKS_WORKING_BYTES);
}
#endif

int main(void)
{
    int failed = 0;
#ifdef SW_HAS_LOAD
    failed |= test_load();
#endif
#ifdef SW_HAS_DETECTOR
    failed |= test_detector();
#endif
#ifdef SW_HAS_NETWORKS
    failed |= test_networks();
#endif
    return failed;
}
