on: push
jobs:
  review:
    steps:
      - run: claude -p go --allowedTools mcp__records__lookup_record
