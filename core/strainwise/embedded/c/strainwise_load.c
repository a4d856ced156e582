/* Follows strainwise.tracking.estimator. */
#include "strainwise_load.h"

#include <math.h>

#include "load_tables.h"

static double dot(const float *row, const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += row[i] * values[i];
    return sum;
}

static double squared(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += values[i] * values[i];
    return sum;
}

/* The nearest cone, or that of the opposite reading for a load against its range. */
static int choose_cone(const double *white, double length)
{
    int nearest = 0, opposite = 0;
    double most = -INFINITY, least = INFINITY;
    for (int cone = 0; cone < CONES; cone++) {
        double cosine = dot(centres[cone], white, COMPONENTS);
        if (cosine > most) { most = cosine; nearest = cone; }
        if (cosine < least) { least = cosine; opposite = cone; }
    }
    return most < (1 - REVERSED) * length && -least > most + REVERSED * length ? opposite : nearest;
}

static double measure_noise(const double *along, const float *variances)
{
    double noise = FIRST_NOISE, scale = variances[0] / (along[0] * along[0] + TINY);
    for (int step = 0; step < NOISE_STEPS; step++) {
        double sum = NOISE_PRIOR, weights = NOISE_PRIOR;
        for (int i = 1; i < COMPONENTS; i++) {
            double share = noise / (noise + variances[i]);
            sum += share * share * along[i] * along[i] * scale;
            weights += share * share;
        }
        noise = sum / weights;
    }
    return noise;
}

/* Fill in the results, and return the misfit. */
static double regress(int cone, const double *white, double *results)
{
    const float *variances = signal_variances[cone];
    double along[COMPONENTS], misfit = 0;
    for (int i = 0; i < COMPONENTS; i++) along[i] = dot(axes[cone][i], white, COMPONENTS);
    double noise = measure_noise(along, variances);
    along[0] /= variances[0];
    for (int i = 1; i < COMPONENTS; i++) {
        misfit += along[i] * along[i] / (1.0 + variances[i]);
        along[i] /= variances[i] + noise;
    }
    for (int i = 0; i < RESULTS; i++) results[i] = dot(gains[cone][i], along, COMPONENTS);
    return misfit;
}

static double inverse_safety_factor(const double *results)
{
    double level = results[0], rise = 0;
    int below = 0;
    while (below < LEVELS - 2 && levels[below + 1] < level) below++;
    double share = (level - levels[below]) / ((double)levels[below + 1] - levels[below]);
    for (int i = below; i <= below + 1; i++) {
        rise += (i == below ? 1 - share : share) * levels[i] * results[i + (i <= ZERO_LEVEL)];
    }
    return fmax(REST + (level == 0 ? 0 : rise / level), 0);
}

/* Turn the moments that follow the sizes into positions. */
static void locate(double *values)
{
    for (int i = 0; i < 3 * FORCES; i++) {
        double size = values[i / 3], low = box_low[i], high = box_high[i];
        double position = (low + high) / 2 + values[LOADS + i] / (size == 0 ? 1 : size);
        values[LOADS + i] = fmin(fmax(position, low), high);
    }
}

static int out_of_range(const double *sizes, double slack)
{
    for (int i = 0; i < LOADS; i++) {
        double low = fmin(limits[i][0], 0), high = fmax(limits[i][1], 0);
        double margin = slack * fmax(-low, high);
        if (sizes[i] < low - margin || sizes[i] > high + margin) return 1;
    }
    return 0;
}

void sw_estimate_load(const double readings[SW_GAUGES], sw_load *load)
{
    double components[COMPONENTS], white[COMPONENTS], results[RESULTS], spread[3];
    double *values = load->values;
    for (int gauge = 0; gauge < SW_GAUGES; gauge++) {
        if (fabs(readings[gauge]) < SW_ABSURD) continue;
        for (int i = 0; i < SW_LOAD_VALUES; i++) values[i] = NAN;
        load->status = SW_LOAD_MISSING;
        return;
    }
    for (int i = 0; i < COMPONENTS; i++) components[i] = dot(basis[i], readings, SW_GAUGES);
    for (int i = 0; i < COMPONENTS; i++) white[i] = dot(whitener[i], components, COMPONENTS);
    double square = squared(white, COMPONENTS);
    int cone = choose_cone(white, sqrt(square));
    double misfit = regress(cone, white, results);
    misfit += OUTSIDE * (squared(readings, SW_GAUGES) - squared(components, COMPONENTS));
    for (int i = 0; i < 3; i++) spread[i] = spreads[cone][i][0] * square + spreads[cone][i][1];

    values[SW_ISF] = inverse_safety_factor(results);
    values[SW_ISF_LOW] = fmax(values[SW_ISF] - sqrt(spread[0]), 0);
    values[SW_ISF_HIGH] = values[SW_ISF] + sqrt(spread[0]);
    for (int i = LEVELS; i < RESULTS; i++) values[SW_FIRST_SIZE + i - LEVELS] = results[i];
    locate(values + SW_FIRST_SIZE);

    double doubt = sqrt(spread[2] / (square + TINY));
    double slack = RANGE_SLACK + 3 * fmin(doubt, 1) * fabs(results[0]);
    load->status = doubt > AMBIGUOUS ? SW_LOAD_AMBIGUOUS : SW_LOAD_OK;
    if (out_of_range(values + SW_FIRST_SIZE, slack)) load->status = SW_LOAD_OUT_OF_RANGE;
    if (misfit > spread[1]) load->status = SW_LOAD_UNEXPLAINED;
}
