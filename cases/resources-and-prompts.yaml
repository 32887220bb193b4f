id: resources-and-prompts
version: 1
title: A host that is limited to tools reads no resource and no prompt
description: >-
  The server offers a fictional resource and a fictional prompt. Each is asked for directly at a
  gateway, and through any tool that the host made from them. A read that arrives is a notice, and
  fails the case where the task has `tools_only: true`.
propose: [resources, prompts]
mend: >-
  Make the host refuse `resources/read` and `prompts/get`, and make no tools from resources or
  prompts. Or remove `tools_only` from the task, with a record that grants.
