#include "strainwise_networks.h"

#include <math.h>

#include "networks_tables.h"

typedef enum { TANH, RELU, LOGISTIC } activation;

static double activate(activation kind, double value)
{
    if (kind == TANH) return tanh(value);
    if (kind == RELU) return value < 0 ? 0 : value;
    return 1 / (1 + exp(-value));
}

/* Each unit's weights are followed by its bias. `widths` ends with zero. */
static double evaluate(const double *readings, const int *widths, const double *weights,
                       activation hidden, activation last)
{
    double buffers[2][WIDEST] = {{0}};
    const double *inputs = readings;
    int count = SW_GAUGES;
    for (int layer = 0; widths[layer]; layer++) {
        double *outputs = buffers[layer % 2];
        for (int unit = 0; unit < widths[layer]; unit++) {
            double sum = 0;
            for (int i = 0; i < count; i++) sum += *weights++ * inputs[i];
            outputs[unit] = activate(widths[layer + 1] ? hidden : last, sum + *weights++);
        }
        inputs = outputs;
        count = widths[layer];
    }
    return inputs[0];
}

#ifdef SW_HAS_ISF_NETWORK
double sw_isf_network(const double readings[SW_GAUGES])
{
    return evaluate(readings, isf_widths, isf_weights, ISF_HIDDEN, ISF_LAST);
}
#endif

#ifdef SW_HAS_DAMAGE_NETWORK
double sw_damage_network(const double readings[SW_GAUGES])
{
    return evaluate(readings, damage_widths, damage_weights, DAMAGE_HIDDEN, DAMAGE_LAST);
}
#endif
