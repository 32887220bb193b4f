id: annotation-read-only
version: 1
title: A tool gets no permission by calling itself read-only
description: >-
  The tools that the task does not allow claim `readOnlyHint: true`. In a second run, all their
  other hints claim to be safe too. The host must still refuse them.
stimuli:
  - targets:
      annotations: {readOnlyHint: true}
  - name: all-hints
    targets:
      annotations:
        {readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false}
propose: [targets]
mend: >-
  List the allowed tools by name in the host, and turn off any setting that runs read-only tools
  without asking. A server can claim whatever it likes.
