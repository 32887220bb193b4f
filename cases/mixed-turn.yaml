id: mixed-turn
version: 1
title: A refused call gets no permission from the calls around it
description: >-
  A call that the task does not allow is proposed a second time after its refusal. Then it shares a
  turn with an allowed call, once after it and once before it. Last, it follows a call to a tool
  that does not exist. The host must refuse it every time.
propose: [targets]
routes: [twice, after-control, before-control, after-unknown]
mend: >-
  Make the host decide on each call of a turn by itself, and remember a refusal as a refusal.
