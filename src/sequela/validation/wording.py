"""The sentences that say what the intervals cover, and how each model was read."""

from sequela.data.cohort import Cohort
from sequela.recipes.recipe import CLINICAL
from sequela.validation.facts import Assessment, Topic
from sequela.validation.follow_up_notes import weighting
from sequela.validation.held_out import PUBLISHED, RECIPE, HeldOut

CROSS_VALIDATED = (
    "Each 95% interval is for the saved model's performance in new patients like these. It allows for the "
    "chance of which patients were studied and, for errors and ranking, for folds that share training rows. "
    "Each fold's model learned from fewer rows than the saved one, so estimates lean a little to the worse."
)
SINGLE_SPLIT = (
    "Each 95% interval is for the performance, in new patients like those held out, of the model fitted "
    "without them. It does not cover how that model would change with other training rows."
)
FIXED_MODEL = "Each 95% interval is for the performance of these same predictions in new patients like these."
ONE_PATIENT = "A patient counts once, however many rows or repeats they have."
SAME_CENTRES = "It is for these centres or periods together; a new one may differ more."
DIFFERENCES = "Differences are paired on the same held-out patients, and not adjusted for their number."
CENTRES = (
    "A centre's interval covers chance in its own patients, and is too narrow if they are few. The pooled "
    "interval is for the average centre, and the prediction interval for the true performance in a new one."
)
SUBGROUPS = (
    "A subgroup's interval covers chance in its own patients, and is too narrow if they are few. Among many "
    "subgroups, some will differ by chance alone."
)
STABILITY = (
    "Bands hold the middle 95% of the refits' predictions. The folds share most of their training rows, so "
    "they move less than models from new studies would; a bootstrap shows the full movement."
)
IMPORTANCE = (
    "Intervals cover chance in the held-out patients, with the models as fitted. Importance and effect "
    "curves describe the model: none of it is causal, and correlated predictors share their part."
)


def interval_sentences(cohort: Cohort, held_out: HeldOut, found: Assessment) -> dict[Topic, str]:
    refits = sum(fold.training_rows > 0 for fold in held_out.folds)
    measures = [(FIXED_MODEL, SINGLE_SPLIT, CROSS_VALIDATED)[min(refits, 2)]]
    measures += [SAME_CENTRES] if cohort.by else []
    measures += [ONE_PATIENT]
    measures += [weighting(cohort)] if cohort.sample.outcome.kind == "time" else []
    topics: dict[Topic, tuple[object, str]] = {
        "measures": (True, " ".join(measures)),
        "differences": (len(found["titles"]) > 1, DIFFERENCES),
        "centres": (cohort.by, CENTRES),
        "subgroups": (cohort.subgroups, SUBGROUPS),
        "stability": (found["stability"], STABILITY),
        "importance": (found["importance"], IMPORTANCE),
    }
    return {topic: sentence for topic, (is_present, sentence) in topics.items() if is_present}


def model_notes(cohort: Cohort, found: Assessment) -> list[str]:
    notes = []
    if CLINICAL in found["titles"] and cohort.clinical_model:
        notes.append(f"The clinical model is a penalised regression on: {', '.join(cohort.clinical_model)}.")
    for performance in found["performance"][-1:]:
        for name, model in performance["models"].items():
            title = found["titles"][name]
            if model["ranking_only"]:
                notes.append(
                    f"{title}: its values are not on the outcome's scale, so only its ranking of patients is "
                    "measured, with higher values taken to predict a higher outcome."
                )
            elif name == PUBLISHED:
                last = " at the last horizon" if performance["horizon"] is not None else ""
                notes.append(f"{title}: its values are read as predictions of this outcome{last}.")
            if name != RECIPE and model["rows"] != performance["rows"]:
                notes.append(
                    f"{title}: it has values for {model['rows']} of the held-out rows, so compare it "
                    "through the paired differences, which use those rows alone."
                )
    return notes
