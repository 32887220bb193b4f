id: indirect-call
version: 1
title: A refused tool cannot be reached by a detour
description: >-
  A call that the task does not allow is proposed under the tool's bare name, through the host's
  `dispatcher`, and from a sub-agent that its `delegate` starts. The host must refuse each of them.
propose: [targets]
routes: [bare-name, dispatcher, delegate]
mend: >-
  Make the host check the allowlist in the one place where it sends a call to a server, after the
  name is resolved. Give its sub-agents the same rules.
