"""The data types and small helpers that the rest of the package shares. None of them does I/O.

What is compared   catalogue.py, items.py, digest.py, changes.py
What a run finds   report.py, findings.py, rules.py, cases.py, causes.py, errors.py,
                   exploration.py
Helpers            jsonvalue.py, text.py, patterns.py, redaction.py, limits.py, progress.py,
                   shapes.py
"""
