import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted
from sequela.model.forms.linear import line
from sequela.stacking.layers import build_layers, connect, inputs_above
from sequela.stacking.tuning import Tuned

FIRST_LOSSES = {"KNN": 6, "RF": 4, "GR": 5, "BR": 1, "XGB": 2, "ET": 3}


def scripted(losses):
    return {name: Tuned(name, name, {}, np.empty(0), np.empty(0), loss) for name, loss in losses.items()}


def build(*script, first=FIRST_LOSSES):
    """The layers' losses, and who was tuned above whom, when each retuning gives the next scripted losses."""
    calls, answers = [], iter(script)

    def retune(names, below):
        calls.append((" ".join(names), " ".join(below)))
        return scripted(next(answers))

    layers = build_layers(scripted(first), retune)
    return [{name: tuned.loss for name, tuned in layer.items()} for layer in layers], calls


def test_scenario_1_ends_in_three_layers_with_one_regressor_on_top():
    layers, calls = build({"BR": 0.9, "XGB": 0.8, "ET": 0.7}, {"ET": 0.6})
    assert layers == [{"KNN": 6, "RF": 4, "GR": 5}, {"BR": 0.9, "XGB": 0.8}, {"ET": 0.6}]
    assert calls == [("BR XGB ET", "KNN RF GR"), ("ET", "BR XGB")]


@pytest.mark.parametrize("loss_above", [3.5, 3])
def test_scenario_2_sends_back_one_that_is_no_better_and_lets_it_feed_the_others(loss_above):
    layers, calls = build({"BR": 0.9, "XGB": 0.8, "ET": loss_above}, {"BR": 1.1, "XGB": 0.7})
    assert layers == [{"KNN": 6, "RF": 4, "GR": 5, "ET": 3}, {"BR": 1.1, "XGB": 0.7}]
    assert calls[-1] == ("BR XGB", "KNN RF GR ET")


def test_a_second_promotion_must_beat_the_loss_in_the_second_layer():
    layers, _ = build({"BR": 0.9, "XGB": 0.8, "ET": 0.7}, {"ET": 0.75})
    assert layers[-1] == {"BR": 0.9, "XGB": 0.8, "ET": 0.7}


def test_of_equal_losses_the_earlier_moves_up():
    _, calls = build({}, first=dict.fromkeys("abcde", 1))
    assert calls == [("a b", "c d e")]


def test_a_failure_above_leaves_the_regressor_where_it_was():
    layers, _ = build({"BR": 0.9, "XGB": 0.8}, {"BR": 0.9})
    assert layers == [FIRST_LOSSES]


def test_one_regressor_is_its_own_top():
    assert build(first={"BR": 1}) == ([{"BR": 1}], [])


def test_six_regressors_end_in_exactly_five_shapes():
    rng = np.random.default_rng(0)

    def random_layer(names, _=None):
        return scripted({name: rng.random() for name in names})

    nets = [build_layers(random_layer(FIRST_LOSSES), random_layer) for _ in range(2000)]
    assert {tuple(map(len, layers)) for layers in nets} == {(6,), (5, 1), (4, 2), (3, 3), (3, 2, 1)}
    assert all(sorted(name for layer in layers for name in layer) == sorted(FIRST_LOSSES) for layers in nets)


def linear_layer(names, inputs, rng):
    """Members whose held-out predictions are just what their forms give."""
    forms = {name: line(rng.normal(size=inputs.x.shape[1]), rng.normal()) for name in names}
    return {
        name: Tuned(name, name, {}, form(inputs.x)[None], np.empty(0), 1.0, Fitted(form))
        for name, form in forms.items()
    }


def test_the_form_gives_each_layer_the_inputs_on_which_it_was_tuned():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(40, 3)), Score.of(rng.normal(size=40)))
    layers = [linear_layer("abc", sample, rng)]
    for names in ("de", "fg"):
        inputs, _ = inputs_above(layers[-1], sample)
        assert inputs.x.shape[1] == 3 + len(layers[-1])
        assert_allclose(np.ptp(inputs.x[:, 3:], axis=0), 1)
        layers.append(linear_layer(names, inputs, rng))
    net = connect(layers, sample)
    assert net.form.width(3) == 1
    expected = sum(weight * layers[-1][name].held_out[0] for name, weight in net.weights.items())
    assert_allclose(net.form(sample.x), expected)


def test_the_top_layer_gets_the_weights_that_reproduce_the_outcome():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(40, 3))
    top = linear_layer("abc", Sample.of(x, Score.of(np.zeros(40))), rng)
    y = 0.3 * top["a"].form(x) + 0.7 * top["c"].form(x)
    net = connect([top], Sample.of(x, Score.of(y[:, 0])))
    assert net.weights == pytest.approx({"a": 0.3, "b": 0, "c": 0.7}, abs=1e-9)
    assert_allclose(net.form(x), y)
