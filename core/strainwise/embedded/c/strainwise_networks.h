/* The papers' networks. `readings` are in microstrain, in the order of SW_GAUGE_NAMES. */
#ifndef STRAINWISE_NETWORKS_H
#define STRAINWISE_NETWORKS_H

#include "strainwise.h"

#ifdef SW_HAS_ISF_NETWORK
/* The inverse safety factor, raised to zero where the network gives less. */
double sw_isf_network(const double readings[SW_GAUGES]);
#endif

#ifdef SW_HAS_DAMAGE_NETWORK
/* The probability of damage. The paper lets the readings of a window vote. */
double sw_damage_network(const double readings[SW_GAUGES]);
#endif

#endif
