"""The steps from a table and a study to one outcome's cohort."""
