"""Public cohorts and their study files. CREDITS.md gives each one's source and licence."""

from pathlib import Path

DEMO_FOLDER = Path(__file__).parent
DEFAULT_DEMO = "radcure_second_cancer_time"


def demo_names() -> list[str]:
    return sorted(path.stem for path in DEMO_FOLDER.glob("*.toml"))
