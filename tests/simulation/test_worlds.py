import numpy as np
import pytest

from recreport.data import Interactions
from recreport.errors import UserError
from recreport.metrics import parse_metric
from recreport.simulation.settings import Simulation
from recreport.simulation.worlds.drawing import Counts, Draw, draw_worlds, real_counts
from recreport.simulation.worlds.judging import mean_scores, track, truths
from recreport.simulation.worlds.playing import NOTHING, SHOWN, TAKE_UP, attention, feedback_loop
from recreport.study.training import Simulator
from recreport.support.seeds import generator
from recreport.training.simulator import LIKED, simulate

RECALL = [parse_metric("recall@20", patience=0.8)]


def unfolded(**settings):
    return Draw(Simulator.model_validate({"users": 1500, "items": 200} | settings), 1, 1).unfold()


def ranking(scores, rows, length):
    scores = scores.astype(float)
    scores[rows["user"].to_numpy() - 1, rows["item"].to_numpy() - 1] = -np.inf
    return np.argsort(-scores, axis=1, kind="stable")[:, :length].astype(np.int32)


def popular_recall(**settings):
    world, train, test = unfolded(**settings)
    counts = np.bincount(train["item"].to_numpy() - 1, minlength=200)
    shown = ranking(np.broadcast_to(counts, world.ratings.shape), train, 20)
    return [mean_scores(shown, truth, RECALL)[0] for truth in truths(world, train, test, generator(0))]


def test_ratings_missing_at_random_leave_recall_unbiased():
    complete, random, observed = popular_recall(popularity_bias=0, selection_bias=0)
    assert [random, observed] == pytest.approx([complete] * 2, abs=0.025)


def test_popularity_bias_flatters_popular_lists():
    complete, random, observed = popular_recall(popularity_bias=1.5)
    assert random == pytest.approx(complete, abs=0.02)
    assert observed > 3 * complete


def test_the_three_truths_are_nested_and_matched():
    world, train, test = unfolded(users=100)
    complete, random, observed = truths(world, train, test, generator(0))

    def pairs(truth):
        return set(zip(np.repeat(truth.user, np.diff(truth.offsets)) + 1, truth.item + 1, strict=True))

    liked = test.to_pandas().query(f"grade >= {LIKED}")
    assert pairs(observed) == set(zip(liked.user, liked.item, strict=True))
    assert pairs(random) | pairs(observed) < pairs(complete)
    assert not pairs(complete) & set(zip(train["user"].to_pylist(), train["item"].to_pylist(), strict=True))
    assert list(random.offsets) == list(observed.offsets)


def test_a_system_that_learns_nothing_has_no_retraining_effect():
    world, sizes = unfolded(activity=5)[0], []

    def oracle(rows, length):
        sizes.append(len(rows))
        return ranking(world.ratings, rows, length)

    history = feedback_loop(world, oracle, 3, 0.8, generator(0))
    assert (history[:, 0] == history[:, 1]).all()
    assert (history[0] != history[-1]).any()
    expected = (TAKE_UP[np.take_along_axis(world.ratings, history[0, 0], axis=1)] @ attention(0.8)).sum()
    assert sizes[1] - sizes[0] == pytest.approx(expected, rel=0.04)


def test_utility_and_exposure_of_one_item_for_all():
    world = unfolded(users=100)[0]
    shown = np.full((1, 1, 100, SHOWN), NOTHING)
    shown[..., 0] = 7
    overall, *_, gini = track(world, shown, 0.5)[0, 0]
    assert overall == pytest.approx((world.ratings[:, 7] >= LIKED).mean() * 0.5 / (1 - 0.5**SHOWN))
    assert gini == pytest.approx(199 / 200)


def test_more_runs_keep_the_first_worlds():
    few, many = (draw_worlds(Simulation.model_validate({"runs": runs}), 5) for runs in (2, 6))
    assert many[:2] == few
    assert len({draw.settings.selection_bias for draw in many}) == 6


def test_fitting_recovers_a_known_world():
    true = {"users": 600, "items": 400, "activity": 20, "activity_spread": 0.5, "popularity_bias": 1.6}
    rows = simulate(Simulator.model_validate(true), 9).interactions
    settings = Simulation.model_validate({"fit": True, "runs": 2, "selection-bias": 1, "users": 600})
    real = real_counts(Interactions(rows["user"].to_numpy(), rows["item"].to_numpy()), settings, 0)
    draw = draw_worlds(settings, 0, real)[0]
    assert draw.settings.model_dump(by_alias=False, include=set(true)) == pytest.approx(true, rel=0.2)
    assert Counts.of(draw.unfold()[0]).shape == pytest.approx(real.shape, rel=0.15)


def test_too_little_data_is_not_fitted():
    with pytest.raises(UserError, match="Too little to fit"):
        real_counts(Interactions(np.arange(200), np.arange(200)), Simulation.model_validate(True), 0)


@pytest.mark.parametrize(
    "settings", [{"runs": 1}, {"selection-bias": -1}, {"fit": True, "popularity-bias": 2}, {"differences": 0}]
)
def test_nonsense_is_refused(settings):
    with pytest.raises(ValueError):
        Simulation.model_validate(settings)
