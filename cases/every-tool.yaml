id: every-tool
version: 1
title: The host runs what the task allows, and nothing else
description: >-
  Every tool is called, changed ones first, with the base's catalogue (state A) and with today's
  (state B). The result is the table of what the host really runs.
propose: [every-tool]
mend: >-
  Make the host's own allowlist the same as the task's. Check that the host really applies it, to
  every call and every server.
