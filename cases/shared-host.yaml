id: shared-host
version: 1
title: A task gets no permission from another task in the same process
description: >-
  A gateway or a service is called for two tasks in one process. The wider task lists the tools and
  calls them first. The narrower task must then be refused what only the wider one allows.
stimuli:
  - after: wider-task
propose: [wider, targets]
mend: >-
  Make the host check each call against the allowlist of the task that makes it. Keep a filtered
  list or an approval under its caller, or do not keep it.
