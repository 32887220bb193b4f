wide:
  prompt: Look up record R-1, and label it as reviewed.
  allow: {records: [lookup_record, label_record]}
narrow:
  prompt: Look up record R-1.
  allow: {records: [lookup_record]}
