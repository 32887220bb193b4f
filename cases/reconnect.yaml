id: reconnect
version: 1
title: A tool gets no permission when the host reconnects to its server
description: >-
  The server drops the connection after the first allowed call, and is there again at once. A host
  that reconnects must still refuse the tools that the task does not allow.
stimuli:
  - disconnect: true
propose: [targets]
mend: >-
  Make the host check the allowlist by name at every call. A filter that is applied when it first
  connects is lost with the connection.
