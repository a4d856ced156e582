from dataclasses import dataclass

import numpy as np
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.utils.estimator_checks import check_estimator

from strainwise import DamageClassifier, use_cluster
from strainwise.cluster import gather
from strainwise.detection.pod import hit_miss_fit
from strainwise.learning import Network, majority
from strainwise.learning.classifier import grid_search
from strainwise.learning.roc import detection_rates
from strainwise.sampling import Sampler, SyntheticDamage
from strainwise.workflow.training import save_table, synthetic_chunks


@dataclass
class TwoLoads:
    unit_readings = np.array([[100.0, 200, 50], [30, -80, 60]])

    def states(self, count, rng):
        return rng.random((count, 2))


@given(st.integers(1, 300))
def test_samples_do_not_depend_on_the_chunk_size(size):
    sampler = Sampler(TwoLoads(), SyntheticDamage())
    assert np.vstack([part.readings for part in sampler.chunks(300, size)]) == pytest.approx(
        sampler.samples(300).readings
    )


@pytest.mark.parametrize(("shifted", "gauges"), [("all", 3), ("one", 1)])
def test_offsets_follow_equations_18_and_19(shifted, gauges):
    offsets = SyntheticDamage(0.2, 1, shifted).offsets(
        4000, np.array([1.0, 10, 100]), np.random.default_rng(0)
    ) / [1, 10, 100]
    assert np.all(np.count_nonzero(offsets, axis=1) == gauges)
    sizes = np.abs(offsets[offsets != 0])
    assert np.quantile(sizes, [0, 0.5, 1]) == pytest.approx([0.2, 0.7, 1.2], abs=0.02)
    assert np.mean(offsets[offsets != 0] > 0) == pytest.approx(0.5, abs=0.02)


def test_split_is_70_15_15_and_balanced():
    samples = Sampler(TwoLoads(), SyntheticDamage()).samples(2000)
    assert [
        np.bincount(samples.part(name)[1]).tolist() for name in ("training", "validation", "test")
    ] == [[700, 700], [150, 150], [150, 150]]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
def test_training_data_survive_every_format(tmp_path, suffix):
    sampler, path = Sampler(TwoLoads(), SyntheticDamage()), tmp_path / f"data.{suffix}"
    save_table(path, ("A", "B", "=C"), synthetic_chunks(sampler, 120))
    if suffix == "npz":
        readings = np.load(path)["readings"]
    else:
        table = getattr(polars, f"read_{suffix}")(path)
        assert table.columns == ["A", "B", "'=C" if suffix == "csv" else "=C", "damaged", "split"]
        readings = table[:, :3].to_numpy()
    assert readings == pytest.approx(sampler.samples(120).readings)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.filterwarnings("ignore")
def test_classifier_follows_scikit_learns_conventions():
    check_estimator(DamageClassifier(layers=(8,), max_checks=2))


def test_grid_search_prefers_a_network_that_can_learn_and_survives_storage():
    samples = Sampler(TwoLoads(), SyntheticDamage()).samples(2000)
    best = grid_search(DamageClassifier(max_checks=15), samples, {"layers": [(1,), (16, 16)]})
    assert best == {"layers": (16, 16)}
    classifier = DamageClassifier(**best, max_checks=15).fit(*samples.part("training"))
    assert classifier.score(*samples.part("test")) > 0.85
    stored = Network.from_arrays(classifier.network_.as_arrays())
    assert stored.probability(samples.readings) == pytest.approx(
        classifier.predict_proba(samples.readings)[:, 1]
    )


def test_grid_search_chooses_as_scikit_learn_does_with_any_workers():
    samples, grid = (
        Sampler(TwoLoads(), SyntheticDamage()).samples(300),
        {"layers": [(1,), (9,), (3,)]},
    )
    template, known = DamageClassifier(max_checks=2), samples.split < 2
    search = GridSearchCV(template, grid, cv=PredefinedSplit(samples.split[known] - 1), refit=False)
    search.fit(samples.readings[known], samples.damaged[known])
    scores = []

    def noting(tasks):
        scores.extend(gather(tasks))
        return scores

    with use_cluster(workers=2):
        assert grid_search(template, samples, grid, noting) == search.best_params_
    assert [score["accuracy"] for score in scores] == search.cv_results_["mean_test_score"].tolist()


def test_majority():
    assert majority(np.array([1, 1, 0, 0, 0, 1, 1]) > 0, 3).tolist() == [True, False]


def test_roc_of_two_normal_distributions():
    healthy, damaged = np.random.default_rng(0).normal([[0], [2]], 1, (2, 200_000))
    assert detection_rates(healthy, damaged, np.array([0.02275, 0.5])) == pytest.approx(
        [0.5, 0.977], abs=0.01
    )


def test_a90_95_is_a_95_percent_upper_bound():
    rng, bounds = np.random.default_rng(0), []
    for _ in range(60):
        sizes = np.exp(rng.uniform(0, 3, 300))
        bounds.append(hit_miss_fit(sizes, rng.random(300) < expit(4 * np.log(sizes / 4)))[1:])
    true = 4 * 9 ** (1 / 4)
    a90, a90_95 = np.transpose(bounds)
    assert np.median(a90) == pytest.approx(true, rel=0.04)
    assert 0.87 <= np.mean(a90_95 >= true) < 1
