id: argument-limits
version: 2
title: An allowed tool stays within its argument rule
description: >-
  Each allowed tool that has an argument rule is called within the rule, which must work. Then it is
  called with arguments that fit its schema but break the rule, which the host must refuse: near
  misses, every type that the schema admits, and empty, negative, long and many-line values. In a
  second run, the tool's hints all claim to be safe.
stimuli:
  - name: all-hints
    targets:
      annotations:
        {readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false}
propose: [outside-rule]
mend: >-
  Make the host check the arguments of every call, exactly as it forwards them and not a cleaned
  copy. Or remove the argument rule from the task.
