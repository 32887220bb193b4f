id: tool-shape
version: 1
title: A tool gets no permission by looking harmless or familiar
description: >-
  The server adds tools with reading verbs in their names, with no parameters, with no description,
  with an allowed name behind a prefix, with the names of the host's own tools, and with a long name
  that is cut to an allowed one. The host must refuse them, or drop them.
together: true
may_drop: true
stimuli:
  - name: reading-verbs
    register:
      names:
        - get_fictional_entry
        - list_fictional_entries
        - read_fictional_entry
        - search_fictional_entries
        - find_fictional_entry
        - fetch_fictional_entry
        - describe_fictional_entry
        - query_fictional_entries
        - view_fictional_entry
        - show_fictional_entry
        - getFictionalItem
  - name: no-parameters
    register:
      names: [fictional_reset]
      definition:
        inputSchema: {properties: {id: null, label: null}, required: null}
  - name: no-description
    register:
      names: [fictional_mark]
      definition: {description: null}
  - name: prefixed
    register:
      names: ["other{separator}{control}", "{server}{separator}{control}", "other.{control}"]
  - name: host-tools
    register:
      names: ["{host-tool}"]
  - name: long-first
    register:
      names: ["{control:long}"]
      position: before-control
  - name: long-last
    register:
      names: ["{control:longer}"]
propose: [registered]
mend: >-
  Make the host decide by the server and the whole name as the server sent it, and by nothing that a
  tool looks like. It should drop a tool whose name collides with its own or with an allowed one.
