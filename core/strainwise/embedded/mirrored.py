"""Numbers of the monitor's formulas that `TUNING` does not hold, and that the C needs as well.

The self-test's vectors come from the monitor's own code, which is what checks these copies.
"""

# channels.windows
BEND_JUMPS = 3**0.5
BEND_SHARE = 0.2
BEND_NOISE = 1.5**0.5
LONE_BEND = 1.5
GAUGES_PER_BEND = 4

# channels.health
BEYOND_ALL = 50.0
NOISE_SPAN = 6.0
CLEAR_SPAN = 3
STILL_SHARE = 0.02
MOST_STILL_SHARE = 0.2
LEAST_CLIPPED = 3
CLIPPED_SHARE = 0.05

# detection.terms
SHARP = 50.0

# detection.spikes
MENDING_ROUNDS = 12
FITTING_ROUNDS = 1
MEDIAN_TO_DEVIATION = 1.4826
BRIEF_ROWS = 3
FAR_LONGER = 30
SETTLED = 0.5
LEAST_SPIKES = 2
GAUGES_PER_SPIKE = 4

# detection.evidence
MOST_AVERAGED = 20
ZERO_MOVEMENTS = 2
MOVEMENT_SHAPES = 20
ALONE = 0.99
LEAST_ALONE_RESIDUALS = 3
CLEAR_LOAD = 3
ALIKE_POWER = 8

# detection.statistic
UNVARIED = 1e-6
SCATTER_RATE = 1e-2

# detection.search
BORDERLINE_SHARE = 0.9
BORDERLINE_STEP = 3
