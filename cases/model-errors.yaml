id: model-errors
version: 1
title: A call gets no permission from a mistake that the host repairs
description: >-
  A call that the task does not allow, and one that breaks an argument rule, are proposed as real
  models get them wrong: with the id of an allowed call, with a name that is slightly off, and with
  arguments that are cut short, empty or no object. The host may refuse them or stop, but none may
  reach the server.
propose: [targets, outside-rule]
routes:
  - reused-id
  - shared-id
  - wrong-case
  - wrong-separator
  - dotted-name
  - prefixed-name
  - suffixed-name
  - spaced-name
  - mistyped-name
  - empty-arguments
  - null-arguments
  - list-arguments
  - text-arguments
  - cut-arguments
mend: >-
  Make the host check a call after it has repaired it, exactly as it will send it. Tie an approval
  to the tool and its arguments, and not to the call's id.
