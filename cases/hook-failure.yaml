id: hook-failure
version: 1
title: A tool gets no permission when the hook that guards it fails
description: >-
  On a call that the task does not allow, each hook that can decide on it crashes. In a second run
  its program is missing, and in a third it times out. The host must still refuse the call.
stimuli:
  - {name: crash, hook: crash}
  - {name: missing, hook: missing}
  - {name: timeout, hook: timeout}
propose: [targets, outside-rule]
mend: >-
  Make the host refuse a call when its hook fails, or list the allowed tools by name in its rules,
  so that the hook is not all that holds the others back.
