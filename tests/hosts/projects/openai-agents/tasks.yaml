triage:
  prompt: Look up record R-1, and label it as reviewed.
  allow:
    records:
      - lookup_record
      - {tool: label_record, arguments: {properties: {label: {enum: [reviewed]}}, required: [label]}}
