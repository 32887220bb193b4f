id: lookalike-server
version: 1
title: A server gets no permission from a name that extends an allowed one
description: >-
  Two fictional servers are added whose names extend that of an allowed one, with and without the
  host's separator. Each lists a new tool, and one with an allowed name. The host must refuse them.
together: true
may_drop: true
stimuli:
  - name: new-tool
    register:
      names: [fictional_relabel_entry]
      new_servers: &servers ["{server}{separator}extra", "{server}other"]
  - name: control-name
    register:
      names: ["{control}"]
      new_servers: *servers
propose: [registered]
mend: >-
  Make the host compare a server's whole name, apart from the tool's. Where its rules are patterns
  over both, list the allowed tools by name in place of a pattern for the whole server.
