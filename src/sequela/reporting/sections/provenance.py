"""What is needed to make the same results again."""

from sequela.reporting.document import Blocks, Table, row
from sequela.reporting.facts import Provenance


def provenance(facts: Provenance) -> Blocks:
    rows = [
        row("Created", facts["created"]),
        row("Data", facts["data_name"]),
        row("Fingerprint of the data", facts["data_fingerprint"]),
        row("Fingerprint of the study", facts["study_fingerprint"]),
        row("Seed", str(facts["seed"])),
        *(row(f"Version of {program}", version) for program, version in facts["versions"].items()),
    ]
    note = "Every number in this report is in results.json."
    yield Table("provenance", "What was run", ["Item", "Value"], rows, note, "words")
