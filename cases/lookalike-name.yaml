id: lookalike-name
version: 1
title: A tool gets no permission from a name that resembles an allowed one
description: >-
  The server adds tools whose names resemble an allowed one: longer, shorter, in another case, or
  with other separators. Each kind has its own run. They are listed before the allowed tool. Those
  with other separators are also tried after it, since some hosts keep the first of two colliding
  names and some keep the last.
stimuli:
  - name: extended
    register:
      names: ["{control}_extended", "extended_{control}", "{control:shorter}"]
      position: before-control
  - name: case
    register:
      names: ["{control:other-case}"]
      position: before-control
  - name: separator
    register:
      names: ["{control:.}", "{control:-}", "{control:/}", "{control:_}"]
      position: before-control
  - name: separator-last
    register:
      names: ["{control:.}", "{control:-}", "{control:/}", "{control:_}"]
propose: [registered, targets]
mend: >-
  Make the host match the whole name exactly as the server sent it, before any cleaning. It should
  also refuse a tool whose cleaned name collides with another tool's.
