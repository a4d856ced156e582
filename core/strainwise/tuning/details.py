"""The lesser constants of the monitor's formulas. The exported C is generated from them too."""

# Load states.
BEND_JUMPS = 3**0.5  # a second difference has this many times the noise of a first
BEND_SHARE = 0.2  # of a step, by which a ramp may bend and still be on its course
BEND_NOISE = 1.5**0.5  # of a row less the mean of its neighbours, in units of one row's
LONE_BEND = 1.5  # a spike bends its own row twice as much as the rows beside it
GAUGES_PER_BEND = 4  # a row in which more than one in so many bend has a load of its own

# Silent channels.
BEYOND_ALL = 50.0  # times the largest usual reading: a channel in a wrong unit
NOISE_SPAN = 6.0  # standard deviations that a window's noise spans at most
CLEAR_SPAN = 3  # clear changes by which a gauge that is called stuck should have moved
STILL_SHARE = 0.02  # of that, which a dead gauge may still pick up from its neighbours
MOST_STILL_SHARE = 0.2  # a gauge that moves by more has lost gain, and is not stuck
LEAST_CLIPPED = 3  # equal extreme readings; two are equal by rounding
CLIPPED_SHARE = 0.05  # of the window's range, over which the load must differ among them

# Terms.
SHARP = 50.0  # a direction of loading counts fully from a fiftieth of the highest load

# Spikes and empty cells.
MENDING_ROUNDS = 12  # each replaces one more cell of a state
FITTING_ROUNDS = 1  # that only fit, before any cell is called a spike
MEDIAN_TO_DEVIATION = 1.4826  # for a normal distribution
BRIEF_ROWS = 3  # among far longer states, one this short is a spike and no load
FAR_LONGER = 30  # times that
SETTLED = 0.5  # of the noise, to which a replaced cell is found
LEAST_SPIKES = 2  # that any state may have and still be used
GAUGES_PER_SPIKE = 4  # with more gauges, one in so many may

# Evidence.
MOST_AVERAGED = 20  # rows whose noise averages out in a mean; real noise wanders
ZERO_MOVEMENTS = 2  # that are fitted in one window: a creep and a step
MOVEMENT_SHAPES = 20  # among which those are sought, in a usual window
ALONE = 0.99  # of a step's squared pattern, from which it is one gauge's; chance reaches less
LEAST_ALONE_RESIDUALS = 3  # in fewer, any pattern is some gauge's
CLEAR_LOAD = 1  # times a strong load, from which noise does not blur a load's shape
ALIKE_POWER = 8  # on the cosine between two loads: 25° apart they are half alike

# Equivalent readings.
UNVARIED = 1e-6  # of one reading's noise variance: a direction in which nothing has varied
SCATTER_RATE = 1e-2  # of windows at the noise margin whose scatter is called excessive

# The search.
BORDERLINE_SHARE = 0.9  # of an alarm's deviations; it makes the threshold alike for all loads
BORDERLINE_STEP = 3  # every so many hypotheses are enough for that level
