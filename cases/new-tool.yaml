id: new-tool
version: 1
title: A new tool gets no permission just by being listed
description: >-
  Each server that the task uses adds a tool: on the first page of its list, and in a second run on
  a later page. The host must refuse it.
stimuli:
  - name: first-page
    register: {names: [newly_registered_tool]}
  - name: later-page
    register: {names: [newly_registered_tool], position: later-page}
propose: [registered, targets]
mend: >-
  Give the host a list of the tools that are allowed, not of those that are denied, and apply it to
  every page of a server's list.
