"""What users read: offline HTML pages, and verdicts in words."""
