"""Every constant that decides a verdict, with its meaning and its reason.

Equation numbers are those of ``docs/detector.md``. A value is *derived* where it follows from a
false-alarm rate, *typical* where it is a size seen on real rigs, and a *choice* otherwise. The
user's own settings, such as the noise and the false-alarm rate, are in the study instead. The
lesser constants of the formulas are in `details`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Shares are of one; a "deviation" is a standard deviation."""

    # Load states and windows.
    jump: float = 4.0
    """Times the noise, over all gauges, that starts a load state. Noise alone never reaches it."""
    stride: float = 0.25
    """Of the typical reading, by which a ramp moves within a state. Smaller gives more states."""
    longest_window: int = 60_000
    """Rows after which a window without a clock is closed: a minute at 1 kHz."""
    pause: float = 10.0
    """Times `monitor.duration` without a row, after which a window is closed. Peaks and valleys
    logged a minute apart stay together; readings an hour apart do not."""
    measured_load_noise: float = 1e-3
    """Of a load's range. Typical of a load cell; a baseline that shows more replaces it."""

    # Failed gauges.
    least_gauges: int = 3
    """Working gauges that a verdict needs, and at least half of all. Two cannot name a third."""
    clear_change: float = 10.0
    """Times the noise: a change that a working gauge must show."""
    spiky_share: float = 0.25
    """Of a window's states, from which a gauge with spikes is named. Measured: a twentieth."""
    zero_jump: float = 8.0
    """Deviations by which one gauge's zero must move to be named. Far beyond its drift."""
    explained_share: float = 0.9
    """Of a departure that one gauge must account for before it is tried without that gauge."""
    rosette_span: float = 20.0
    """Times the position tolerance, within which legs named alike are one rosette: 10 mm."""
    replaced_gauge: tuple[float, ...] = (1.41, 3.0)
    """Times the tolerances between a gauge and its replacement: both have errors, so the root of
    two; and a careless one."""
    gain_slack: float = 0.2
    """Of a change of gain, by which it may differ from the one tried: half the step of the grid."""
    erratic_sizes: tuple[float, ...] = (10.0, 100.0)
    """Times the noise, of a gauge that jumps or crackles. Typical."""

    # The readings of one window (Eq. 2 to 7).
    strong_load: float = 8.0
    """Times the noise, above which a principal component measures the load. Below it, noise in
    the component biases its slopes by 2%, and it tells more as a residual. Chosen on the spoiler,
    where 5 and 12 find up to four in a hundred holes fewer."""
    faint_load: float = 5.0
    few_loads: int = 3
    """The first so many components measure the load from the lower level. With fewer, all loads
    would seem alike, and their weak parts would never average out."""
    loud_load: float = 4.0
    """Times the noise, by which a lesser load must vary to be one. Wander that all gauges share
    reaches three."""
    varied_load: float = 0.2
    """Of its size in the envelope, by which it must vary for its slopes to count. Less brings under
    a twentieth of their information."""
    most_loads: int = 8
    """Load components. The time per window grows with the cube of their number."""
    drift_rows: float = 200.0
    """Over which the drift changes, where the study gives no `drift_time`. Typical."""
    scan_lag: float = 0.5
    """Rows, as a deviation, by which a scanning logger's channels lag: a scan takes up to a row."""
    least_sampled_rows: int = 8
    """In a window that can be told to sample a continuous history. Fewer seem to by chance."""
    spike: float = 6.0
    """Robust deviations beyond which a reading is a spike. Noise does it once in 500 million."""
    least_spike_states: int = 4
    """In a window whose spikes are sought. Fewer give no usable median."""
    hold: float = 0.1
    """Of its mean load: a window that varies less is a hold, and only its mean is judged."""
    zero_movement_rate: float = 1e-4
    """Of healthy windows in which a creeping or stepping zero is fitted. Each costs one state."""
    offset_rate: float = 1e-2
    """Of healthy windows whose mean is left out as contradicting their changes of load."""
    change_of_other_loads: float = 0.1
    """The largest share by which damage is expected to change the response to a lesser load."""
    stated_noise_worth: float = 30.0
    """Degrees of freedom that the expected noise counts for, against a window's own scatter."""
    weak_tails: float = 1.0
    """Share added to the variance of one load's weak part, which has long tails. It falls with the
    number of loads, as tails do. Without it, single readings of the spoiler had 2% false alarms."""
    least_coherence: float = 0.02
    """However varied the loads seem, their weak parts average out no further than 50 loads'."""

    # The baseline (Eq. 8 to 11).
    curvature: float = 0.03
    """Of a gauge's strain, for each term that curves with load. Typical: tangent and secant
    differ by 8.5% on a stiffened panel."""
    hysteresis: float = 0.02
    """The same for each term that depends on the way the load came. Typical: 1 to 5%."""
    extrapolation: float = 0.1
    """The same for the response beyond the baseline's loads, which no baseline narrows. It may
    turn by as much as tangent and secant differ."""
    apparent_strain: float = 10.0
    """Microstrain per kelvin. Typical of a gauge compensated for another material."""
    stiffness_per_kelvin: float = 1e-3
    """Typical of a polymer matrix near room temperature."""
    varied_term: float = 0.01
    """By which terms, which reach about one, must vary apart from the loads to be learnt. Noise in
    the loads moves them by less."""
    negligible_term: float = 0.25
    """Of its typical size: a kind of term that the baseline does not show, and proves to be no
    larger, is left out. Keeping it would cost a fifth of the information."""
    daily_stiffness: float = 3e-3
    """By which the whole part's stiffness differs from day to day: 0.04% per kelvin over 8 K."""
    daily_gain: float = 1e-4
    """The least by which each gauge's gain does. A baseline that shows more replaces it."""
    repeated_share: float = 0.3
    """Of the scatter that a curved response leaves, which is taken not to average out. With none,
    one in twelve simulated static tests with hysteresis and a sharp knee ended damaged."""
    zeroed_under_load: float = 0.3
    """Of the baseline's usual load, at which the gauges may be zeroed again. A choice."""
    weak_doubt: float = 10.0
    """Times its variance, by which a weak load is allowed to look like curvature, noise or drift.
    It is not independent of the strong ones, and has long tails."""
    noisier_rate: float = 0.05
    """Of baselines with just the stated noise, in which a larger one is measured and used."""
    real_rig_margin: float = 1.1
    """On the noise's variance, once a baseline shows that the rig is not as the study states. What
    is learnt is never quite right. Without it a simulated panel had 4% false alarms."""
    larger_zero: float = 1.5
    """Times the stated drift, from which the measured one replaces it; and the factor by which a
    later day's may exceed that. A baseline holds only a few independent values of it."""
    model_errors: tuple[float, ...] = (
        0,
        0.005,
        0.01,
        0.02,
        0.03,
        0.05,
        0.07,
        0.1,
        0.15,
        0.2,
        0.3,
        0.5,
        1,
    )
    """Shares of the strain by which a model may be off. Typical: 6 to 12%."""
    surrounding_strain: float = 0.3
    """Of the usual gauge's strain, which counts at every gauge where a share of its strain is
    meant. A gauge near a neutral axis is off by a share of the strain beside it."""
    unlearnt_terms: float = 0.3
    """Of the model's error, allowed for curvature and hysteresis before they are learnt."""
    worst_model: float = 0.3
    """A baseline that is further off is refused: such a model says little of a damage."""
    worst_gauge: float = 0.2
    """One gauge that is off by this share, and far more than the rest, is refused as mis-scaled."""
    mistake_odds: float = 1e5
    """By which a wiring mistake must explain a baseline better. A hundred mistakes are tried."""

    # The alarm (Eq. 12 to 16).
    search_sites: int = 400
    """Places tried at each size for the alarm. Twice as many find no more."""
    search_directions: float = 8.0
    """Roughly the independent directions in which the search looks. It sets the size that is
    called detectable, not the rate."""
    plain_level: float = -6.0
    """The logarithm of the share of borderline damages below which all count as plain."""
    misfit_rate: float = 1e-4
    """Of healthy windows that alarm for their misfit alone. Low, since real noise has tails."""
    noise_margin: float = 1.5
    """Times the expected noise that is still taken for noise."""
    least_load: float = 0.08
    """Of the envelope's root-mean-square reading, below which a part counts as unloaded."""
    envelope_margin: float = 0.25
    """Of its own extent, by which a load may pass the envelope: a model may be 15% off."""
    envelope_deviations: float = 4.0
    """Of noise, drift and as-built errors, by which it may pass it further."""

    # The explanation (Eq. 17 and 18). Odds are against damage of the study's kind.
    unlisted_odds: float = 0.1
    """Of a change that the study does not list. A choice."""
    unlisted_sizes: tuple[float, ...] = tuple(0.001 * 2.0**step for step in range(11))
    """Its shares of the strain at each gauge."""
    gauge_odds: float = 1.0
    """Of a failed or replaced gauge. Gauges fail at least as often as parts."""
    erratic_odds: float = 0.1
    """Of a gauge that jumps or crackles."""
    load_odds: tuple[float, float, float] = (0.05, 1.0, 100.0)
    """Of a force that the study lacks: while the load looks within the envelope, where it leaves
    it, and where it does so by far more than the part seems changed. The first is low, since
    wrongly blaming the load hides damage."""
    outside_dominance: float = 2.0
    """What "far more" is. A change of the part moves both about alike."""
    load_sizes: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3, 1.0)
    """Of such forces, relative to the envelope's."""
    force_distortion: float = 0.1
    """Of the envelope's readings, which such a force may move out of the loads' patterns. With
    more, a crack through half of a plate would pass for a force at its mouth."""
    common_drift: float = 30.0
    """Microstrain by which all gauges may drift together in a hold. Typical of 5 K."""
    common_drift_odds: float = 0.3
    """Of that. It hides only damage that moves all gauges alike."""
    moved_zeros: tuple[float, ...] = (10.0, 30.0)
    """Microstrain by which each gauge's zero may move at a restart. Typical."""
    moved_zeros_odds: float = 0.03
    """Of that. Higher odds would hide damage from single readings."""
    model_odds: float = 0.1
    """Before calibration, of a model that is further off than the study's tolerances."""
    signature_error: float = 0.03
    """Of a signature, against really meshed damage. Measured."""
    beyond_sizes_error: float = 0.2
    """The same for twice the study's greatest diameter, where it is scaled up by area. A choice."""
    region_margin: float = 1.15
    """On the radius of a 90% region, since a signature's errors have tails. Without it the regions
    held 88% of the spoiler's holes."""
    left_over: float = 0.05
    """Of a damage's squared signal, which its fit may leave and still name its kind."""
    pooled_left_over: float = 0.3
    """The same as scatter of pooled gauges, whose points beside a damage are filled badly."""
    slope_over_scatter: float = 25.0
    """The variance ratio from which a slope counts although the readings scatter: five
    deviations, which a force that is independent of the load does not reach."""

    # The record (Eq. 19 and 20).
    block: int = 4
    """Windows in a block, and blocks in the next. Larger is faster, and dates damage worse."""
    looks: int = 8
    """At the whole sum, each time that it doubles."""
    whole_share: float = 0.7
    """Of the record's false alarms for the whole sum. The rest is for damage that comes late."""
    overshoot: float = 2.0
    """By which the whole sum's Bayes factor passes its level on average, at the least. Ville's
    bound allows for none. Checked by the false alarms of simulated records."""
    record_priors: tuple[float, float, float] = (0.8, 0.15, 0.05)
    """Shares of them for faint listed damage, for any listed damage, and for any change at all. A
    plain change passes its level however small its share."""
    faint_energy: float = 4.0
    """The squared deviations in a typical window up to which damage is faint: it goes unseen."""
    decisive_odds: float = 20.0
    """By which damage or a gauge must beat the other before a record says which it is."""
    subtle_loss: float = 0.2
    """Of a gauge's gain, up to which damage that its neighbours hardly feel might be the cause."""
    usable_share: float = 0.9
    """Of a block's windows in which a gauge must work to count in it."""
    recent_windows: int = 5
    """A record is not healthy while most of its last so many loaded windows are not."""


TUNING = Tuning()
