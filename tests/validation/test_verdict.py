import numpy as np
import pytest
from pytest import approx

from sequela.data.outcomes import Score
from tests.validation.studies import cohort_of, given, time_sample

RNG = np.random.default_rng(0)
FIRST, SECOND, NOISE, JITTER = RNG.normal(size=(4, 1000))
COHORT = cohort_of(Score.of(FIRST + SECOND + NOISE))
BEST, NOTHING = FIRST + SECOND, np.zeros(1000)


@pytest.mark.parametrize(
    ("models", "code", "use"),
    [
        ({"prediction": BEST, "regression": FIRST, "short": FIRST}, "gain shown", "prediction"),
        (
            {"prediction": BEST + JITTER / 99, "regression": BEST, "short": FIRST},
            "no gain shown",
            "regression",
        ),
        ({"prediction": BEST, "regression": BEST + 1e-15, "short": BEST}, "no gain shown", "short"),
        ({"prediction": 0.03 * BEST, "regression": 1.95 * BEST}, "no gain shown", "regression"),
        ({"prediction": FIRST, "regression": BEST}, "worse", "regression"),
        ({"prediction": JITTER, "regression": BEST}, "worse", "regression"),
        ({"prediction": JITTER / 9, "regression": JITTER, "mean": NOTHING}, "no better than average", None),
        ({"prediction": BEST}, "better than average", "prediction"),
        ({"prediction": JITTER}, "no better than average", None),
    ],
)
def test_the_verdict_and_the_model_to_use(models, code, use):
    verdict = given(COHORT, **models)["verdict"]
    assert (verdict["code"], verdict["use"]) == (code, use)


def test_the_loss_for_time_to_event_is_the_brier_score_over_all_horizons():
    outcome = time_sample(300).outcome
    risk = np.tile([0.1, 0.3], (300, 1))
    verdict = given(cohort_of(outcome), prediction=risk, regression=2 * risk)["verdict"]
    assert verdict["loss"]["value"] == approx(outcome.loss(risk).mean())
    assert verdict["gains"]["regression"]["value"] == approx(
        (outcome.loss(2 * risk) - outcome.loss(risk)).mean()
    )


def test_a_short_model_that_the_stack_beats_is_not_named():
    # Orthogonal columns make each gain exact. The regression lies halfway, and is told apart from neither.
    signal, noise, slip = np.linalg.qr(np.random.default_rng(0).normal(size=(1000, 3)))[0].T * 1000**0.5
    cohort = cohort_of(Score.of(signal + noise))
    found = given(cohort, prediction=signal, regression=signal + 0.1 * slip, short=0.85 * signal)["verdict"]
    assert found["gains"]["short"]["lower"] > 0
    assert (found["code"], found["use"]) == ("no gain shown", "regression")
