"""The tables behind tests/reference/mars_ctree_svm.R, with the answers that it recorded."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.model.forms.linear import logistic
from tests.samples import sample_from_frame

RECORDED = json.loads((Path(__file__).parent / "reference" / "mars_ctree_svm.json").read_text())


def survivors():
    """Real measurements, with ties and categories."""
    frame = pd.read_csv(files("sequela") / "demos" / "nhanes_survivors_cognition.csv")
    names = ["age", "sex", "ethnicity", "education", "income_poverty_ratio", "bmi", "haemoglobin", "diabetes"]
    frame = frame.dropna(subset=[*names, "digit_symbol"])
    return sample_from_frame(frame[names], Binary.of((frame.digit_symbol < 45).to_numpy()))


def untied():
    """Evenly spread numbers that R and NumPy make alike, with a kink and an interaction."""
    spread = np.outer(np.arange(1, 501) ** 2, np.sqrt([2, 3, 5, 7, 11])) % 1
    frame = pd.DataFrame(spread[:, :4], columns=["X1", "X2", "X3", "X4"])
    risks = logistic(6 * abs(frame.X1 - 0.4) + 6 * frame.X2 * (frame.X3 > 0.5) - 3)
    return sample_from_frame(frame, Binary.of(spread[:, 4] < risks.to_numpy()))


def recorded_sample(case) -> Sample:
    return {"survivors": survivors, "untied": untied}[case["table"]]()
