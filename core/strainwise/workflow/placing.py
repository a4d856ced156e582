"""Choose a gauge layout for a study, and write its table and its drawing."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count as counting
from pathlib import Path

import numpy as np

from .. import placement
from ..arrays import Floats
from ..cluster import study_cluster
from ..detection.pod import BASELINE_STATES
from ..errors import InputError, suggest
from ..files import write_text
from ..gauges import Gauge, MountedGauges, mount, rosette
from ..measurements import write_gauge_table
from ..placement import Aim, DamageAim, LoadAim, Patch, Rules, along
from ..progress import doing
from ..sampling import EnvelopeSource, LoadModes, load_modes
from ..solver import Solver
from .options import with_options
from .plausibility import check_scale
from .reduction import Reduction
from .setup import Setup, prepare

MAX_COUNT = 64
MAX_FITTED = 1000
_PROBES = 12  # places whose rosettes find the load modes
_SEED = 0


@dataclass(frozen=True, eq=False)
class Layout:
    """Gauges for a study: first the `kept` ones that are fitted or on fibres, then the new ones.

    Attributes
    ----------
    figures
        Estimates for the kept gauges and then with each new one; empty if none is new. For the aim
        "damage" it is the diameter that nine windows in ten find, and for "load" the error of the
        loads as a share of their spread.
    worst, before
        The same after the loss of the most needed gauge, and for the study's own gauges.
    sites
        For the aim "damage": positions, areas, and the diameter that is found at each.
    """

    gauges: list[Gauge]
    mounted: MountedGauges
    kept: int
    aim: str
    length_unit: str
    figures: tuple[float, ...] = ()
    worst: float | None = None
    before: float | None = None
    sites: tuple[Floats, Floats, Floats] | None = None

    def in_words(self, figure: float) -> str:
        if self.aim == "load":
            return f"{figure:.1%}"
        return f"{figure:.3g} {self.length_unit}" if figure < 100 * self.figures[-1] else "none"


def place(
    study: str | Path,
    count: int | None = None,
    output: str | Path | None = None,
    solver: str | Solver | None = None,
    **options: object,
) -> Layout:
    """Choose `count` gauges, the fitted ones among them, and sample the study's fibres.

    `options` stand in for keys of ``[placement]``. The table goes to `output`, and the drawing
    beside it as HTML. An earlier table there is kept with ``.previous`` in its name.
    """
    with doing("Reading the model"):
        setup = with_options(prepare(study, solver), "placement", options)
    if output is not None and Path(output).suffix.lower() != ".csv":
        raise InputError(f"{output}: the gauge table is written as CSV. End its name in .csv.")
    check_scale(setup)
    with study_cluster(setup.study.cluster), setup.at("[placement]"):
        job = Placing(setup)
        layout = job.layout(count)
    if output is not None:
        from ..report.placement import placement_report

        path, page = Path(output), placement_report(setup, layout, job.rules)
        if path.is_file():
            names = (path.with_suffix(f".previous{n or ''}.csv") for n in counting())
            shutil.copyfile(path, next(name for name in names if not name.exists()))
        write_gauge_table(path, layout.gauges)
        write_text(path.with_suffix(".html"), page)
    return layout


@dataclass(frozen=True, eq=False)
class Placing:
    """A placement, step by step. Its candidates: the known gauges, then each place and angle."""

    setup: Setup

    @cached_property
    def present(self) -> list[Gauge]:
        """The study's own gauges; it need not have any yet."""
        table = self.setup.study.gauges
        listed = table.single or table.rosette or table.grid
        return self.setup.gauges if listed or (table.file and table.file.is_file()) else []

    @cached_property
    def fibres(self) -> list[Gauge]:
        model, metre = self.setup.submodel.model, 1000 * self.setup.study.model.millimetre
        return [
            gauge
            for f in self.setup.study.placement.fibres
            for gauge in placement.sample_fibre(
                model, f.name, np.array(f.path), f.pitch, metre, f.start, f.length, f.side
            )
        ]

    @cached_property
    def fitted(self) -> list[Gauge]:
        """Those that stay. A rosette's name stands for its grids."""
        names, fitted = self.setup.study.placement.fitted, []
        on_fibres = {gauge.name for gauge in self.fibres}
        present = [gauge for gauge in self.present if gauge.name not in on_fibres]
        for name in () if names == "all" else names:
            own = [g for g in present if name.upper() in (g.name.upper(), _stem(g.name))]
            if not own:
                offer = suggest(name, [gauge.name for gauge in present])
                raise InputError(f"fitted: the study has no gauge '{name}'. {offer}")
            fitted += own
        return present if names == "all" else list(dict.fromkeys(fitted))

    @cached_property
    def rules(self) -> Rules:
        table, millimetre = self.setup.study.placement, self.setup.study.model.millimetre
        grids = [(g.length, g.width) for g in self.present if g.length and g.width]
        usual = np.median(grids, axis=0) / millimetre if grids else (6, 2)

        def given(value: float | None, default: float) -> float:
            return float(default * millimetre) if value is None else value

        return Rules(
            given(table.length, usual[0]),
            given(table.width, usual[1]),
            given(table.spacing, 15),
            given(table.edge_distance, 10),
            table.keep_out,
            table.keep_out_boxes,
            given(table.keep_out_distance, 5),
        )

    @cached_property
    def _patches(self) -> list[Patch]:
        setup, table = self.setup, self.setup.study.placement
        if not table.surfaces and self.present and not table.side:
            model = setup.submodel.model
            return placement.gauged_patches(model, setup.gauged_faces, setup.part.gauges)
        if not (names := table.surfaces or tuple(filter(None, [setup.study.damage.elements]))):
            raise InputError('say where gauges may go, as in surfaces = ["Top-Skin"].')
        return [
            patch
            for name in names
            for patch in placement.named_patches(setup.model, setup.submodel, name, table.side)
        ]

    @cached_property
    def places(self) -> list[Gauge]:
        setup = self.setup
        taken = np.reshape([gauge.position for gauge in self.fitted + self.fibres], (-1, 3))
        most = setup.study.placement.candidates
        found = placement.free_places(
            setup.model, setup.submodel.model, self._patches, self.rules, taken, most
        )
        return found.gauges(self.rules)

    @cached_property
    def known(self) -> list[Gauge]:
        """The gauges that stay, then the study's others, which are only compared with."""
        kept = self.fitted + self.fibres
        if len(kept) > MAX_FITTED:
            raise InputError(f"at most {MAX_FITTED:,} gauges can be fitted. Widen the pitch.")
        others = self.present if len(self.present) <= MAX_FITTED else []
        return list(dict.fromkeys(kept + others))

    @cached_property
    def _probing(self) -> Setup:
        """The setup with rosettes spread over the allowed faces."""
        probes = [leg for place in self.places[:_PROBES] for leg in rosette(place, (0, 60, 120))]
        return replace(self.setup, given_gauges=probes)

    @cached_property
    def modes(self) -> LoadModes:
        setup, rng = self._probing, np.random.default_rng(_SEED)
        if setup.envelope:
            return load_modes(EnvelopeSource(setup.part, setup.envelope), rng)
        if not setup.objective or setup.study.placement.aim == "load":
            raise InputError("the study lists no loads to place gauges for. Add [[loads]] entries.")
        return load_modes(Reduction(setup, setup.objective).source, rng)

    def _candidates(self, tensors: Floats) -> Floats:
        """From the strains (known gauges and places, 3, ...) to the candidates' readings."""
        count = len(self.known)
        turned = along(tensors[count:], self.setup.study.placement.angles)
        return np.concatenate([tensors[:count, 0], turned])

    @cached_property
    def _mounted(self) -> MountedGauges:
        return mount(self.setup.submodel.model, self.known + self.places)

    @cached_property
    def healthy(self) -> Floats:
        """The readings (candidates, modes) of the load modes."""
        fields, part = self.modes.local, replace(self._probing.part, gauges=self._mounted)
        flat = fields.displacements.reshape(len(fields.displacements), -1).T
        tensors = (self._mounted.tensor_rows @ flat).reshape(len(part.gauges.names), 3, -1)
        tensors[:, :2] += part.read(fields).T[:, None] - tensors[:, :1]  # thermal compensation
        return self._candidates(tensors)

    @cached_property
    def window_loads(self) -> Floats:
        gauges, window = self.setup.study.gauges, self.setup.study.monitor.window
        ratio = gauges.drift / gauges.noise
        return placement.window_loads(self.modes.amplitudes, window, ratio, BASELINE_STATES)

    @cached_property
    def responses(self) -> placement.DamageResponses:
        setup, size = self._probing, float(np.sqrt(np.prod(self.setup.diameters)))
        search = (self.setup if self.present else setup).search
        places = self.known + self.places
        return placement.damage_responses(
            setup.part, places, self.modes.local, self.window_loads, search, setup.damage, size
        )

    @cached_property
    def aim(self) -> Aim:
        setup, amplitudes = self._probing, self.modes.amplitudes
        gauges, monitor = setup.study.gauges, setup.study.monitor
        if setup.study.placement.aim == "load":
            assert setup.envelope
            states = setup.envelope.states(len(amplitudes), np.random.default_rng(_SEED))
            targets = placement.load_targets(setup.envelope, setup.model.coordinates, states)
            gains = setup.tolerances.gauge_factor**2 * np.sum(self.healthy**2, axis=1)
            variances = gauges.noise**2 + gauges.drift**2 + gains
            return LoadAim(self.healthy, amplitudes, targets, variances)
        found = self.responses
        return DamageAim(
            self.healthy,
            self._candidates(found.tensors),
            found.areas,
            found.diameter,
            gauges.noise,
            monitor.false_alarm_rate,
        )

    def gauge(self, candidate: int, name: str) -> Gauge:
        """A candidate as a gauge whose direction is that of its grid."""
        angles = self.setup.study.placement.angles
        place, turn = divmod(candidate - len(self.known), len(angles))
        angle, (first, second, _) = (
            np.radians(angles[turn]),
            self._mounted.axes[len(self.known) + place],
        )
        direction = np.round(np.cos(angle) * first + np.sin(angle) * second, 6)
        return replace(self.places[place], name=name, direction=direction)

    def layout(self, count: int | None) -> Layout:
        """`count` includes the fitted gauges, but not those on fibres."""
        setup, table, kept = self.setup, self.setup.study.placement, self.fitted + self.fibres
        if count is None and not self.fibres:
            raise InputError("say how many gauges to place with --count, or list a fibre.")
        new = 0 if count is None else count - len(self.fitted)
        if count is not None and not (0 < new <= MAX_COUNT):
            raise InputError(
                f"the count must exceed the {len(self.fitted)} fitted gauges by 1 to {MAX_COUNT}."
            )
        facts = len(kept), table.aim, setup.study.model.length_unit
        if not new:
            return Layout(kept, mount(setup.submodel.model, kept), *facts)
        known, turns = len(self.known), len(table.angles)
        positions = self._mounted.positions.repeat([1] * known + [turns] * len(self.places), axis=0)
        losable = range(len(self.fitted)) if table.tolerate_loss else None
        free, spacing = np.arange(len(positions)) >= known, self.rules.least_spacing
        choice = placement.choose(
            self.aim, positions, free, new, spacing, range(len(kept)), losable
        )
        used = {gauge.name.upper() for gauge in kept}
        names = (f"SG{number}" for number in counting(1) if f"SG{number}" not in used)
        gauges = kept + list(map(self.gauge, choice.chosen, names))
        present = [index for index, gauge in enumerate(self.known) if gauge in self.present]
        sites = None
        if isinstance(self.aim, DamageAim):
            sizes = self.aim.sizes([*range(len(kept)), *choice.chosen])
            sites = self.responses.sites, self.responses.areas, sizes
        return Layout(
            gauges,
            mount(setup.submodel.model, gauges),
            *facts,
            choice.figures,
            choice.worst,
            self.aim.figure(present) if present else None,
            sites,
        )


def _stem(name: str) -> str:
    return name.upper().rpartition("_")[0]
