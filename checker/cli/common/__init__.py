"""What several commands share: options, printing, and writing the reports."""
