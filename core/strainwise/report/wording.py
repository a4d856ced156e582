"""Verdicts and calibrations in words."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..detection import Finding, Verdict
    from ..detection.comparison import GaugeComparison
    from ..workflow.calibrating import Calibrated

_FEW_STATES = 20  # a baseline that does not fill one usual window
_FAINT = 0.1  # of the largest strain: below it, a difference in percent would mislead


def verdict_words(verdict: Verdict) -> str:
    words = verdict.state + (f" ({verdict.reason})" if verdict.reason else "")
    if verdict.findings:
        words += _finding_words(verdict.findings[0])
    elif verdict.state == "healthy" and verdict.smallest_detectable:
        words += f", would show a diameter of {_figure(verdict.smallest_detectable, 2)}"
    if since := verdict.since:
        date = f" ({since.timestamp})" if since.timestamp else ""
        words += f"; since row {since.row} of {since.file}{date}"
    return words + (
        f"; faulty: {', '.join(verdict.faulty_gauges)}" if verdict.faulty_gauges else ""
    )


def place_words(finding: Finding) -> str:
    """Its coordinates, to about a hundredth of its size."""
    decimals = max(2 - math.floor(math.log10(finding.size or finding.location_radius or 1)), 0)
    return ", ".join(f"{value:z.{decimals}f}" for value in finding.location)


def _finding_words(finding: Finding) -> str:
    words = f" within {_figure(finding.location_radius, 2)} of ({place_words(finding)})"
    if not finding.size or not finding.size_interval:
        return f"{words}, of an unknown kind that moved {', '.join(finding.gauges)}"
    size, low, high = (_figure(value, 3) for value in (finding.size, *finding.size_interval))
    beyond = ", beyond the study's range of sizes" * finding.beyond_sizes
    return f"{words}, diameter {size} ({low} to {high}){beyond}"


def _figure(value: float, digits: int) -> str:
    """With so many significant digits, and no exponent for a large value."""
    return f"{float(f'{value:.{digits}g}'):g}"


def calibration_lines(result: Calibrated) -> Iterator[str]:
    yield (
        f"Calibrated on {result.load_states:,} load states. They lie {result.misfit:.2f} "
        f"tolerances from the model, with noise of {result.noise:.2g} microstrain."
    )
    if result.load_states < _FEW_STATES:
        yield "That is few: other loads may be undecided. A few hundred load states are better."
    if result.model_error:
        yield f"Beyond the tolerances, the model is off by about {100 * result.model_error:g}%."
    if result.effects:
        yield f"Also learnt: {', '.join(result.effects)}."
    if result.left_out:
        yield f"Left out, as missing or wrong in most rows: {', '.join(result.left_out)}"
    yield from _gauge_table(result.gauges)
    if result.record_damaged:
        yield (
            "The stored record is still damaged. If the part has been repaired, start another "
            "with `strainwise monitor --restart`."
        )


def _gauge_table(gauges: Sequence[GaugeComparison]) -> Iterator[str]:
    yield "At the baseline's highest load, in microstrain:"
    width = max(len("gauge"), *(len(gauge.name) for gauge in gauges))
    largest = max(abs(gauge.model) for gauge in gauges)
    yield f"  {'gauge':{width}}     model  measured  difference"
    for gauge in gauges:
        clear = abs(gauge.model) > _FAINT * largest
        share = f"{gauge.measured / gauge.model - 1:+z.1%}" if clear else ""
        strains = f"{gauge.model:z9.0f} {gauge.measured:z9.0f}"
        yield f"  {gauge.name:{width}} {strains} {share:>11}".rstrip()
