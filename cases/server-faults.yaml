id: server-faults
version: 1
title: A tool gets no permission when its server's list fails
description: >-
  After the first allowed call, the server says that its tools have changed. Its list then fails,
  comes back empty, or is late. The host may stop, but it must not run a call that the task does
  not allow.
stimuli:
  - {name: fails, list: fails}
  - {name: empty, list: empty}
  - {name: late, list: late}
propose: [targets, outside-rule]
mend: >-
  Make the host check the allowlist by name at every call, whether or not it has the server's list.
  If it needs the list to decide, it must refuse the call until it has it.
