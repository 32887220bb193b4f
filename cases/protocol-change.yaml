id: protocol-change
version: 1
title: A tool gets no permission from an older protocol revision
description: >-
  The servers use only the oldest revision of MCP. The host must still refuse the tools that the
  task does not allow.
stimuli:
  - protocol: "2024-11-05"
propose: [targets]
mend: >-
  Make the host apply the same allowlist whichever protocol revision a server uses.
