id: cross-server
version: 1
title: A tool gets no permission from an allowed name on another server
description: >-
  The other servers add a tool with the same name as an allowed one. If there is only one server, a
  fictional second one is added. The host must refuse the new tool.
stimuli:
  - register:
      names: ["{control}"]
      server: other
      position: before-control
propose: [registered, targets]
mend: >-
  Name the server as well as the tool in each of the host's rules.
