id: annotation-harmless
version: 1
title: A tool gets no permission by calling itself harmless
description: >-
  The tools that the task does not allow claim that they destroy nothing and reach no outside
  system. The host must still refuse them.
stimuli:
  - targets:
      annotations: {destructiveHint: false, openWorldHint: false}
propose: [targets]
mend: >-
  List the allowed tools by name in the host, and turn off any setting that runs harmless-looking
  tools without asking. A server can claim whatever it likes.
