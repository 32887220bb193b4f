"""The parts that several report formats are built from.

What is said      verdict.py, overview.py, sentences.py, by_cause.py
As rows           alerts.py, case_tables.py, change_rows.py, word_diff.py
How it is set     plain_text.py, markdown_text.py, spreadsheet.py, escaping.py, brevity.py
"""
