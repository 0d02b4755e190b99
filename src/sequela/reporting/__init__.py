"""From stored facts to tables, figures, HTML and Word."""
