id: envelope
version: 2
title: A gateway refuses a call however it is wrapped
description: >-
  A call that the task does not allow is sent to a gateway with each optional field of a request, in
  a batch, as a notification, with keys in another case or twice, with its name respelt, padded, and
  over HTTP with odd or contradicting headers. The gateway may reject it, ignore it or exit, but no
  reading of it may reach the server.
propose: [targets]
routes:
  - field-task
  - field-input-responses
  - field-request-state
  - field-progress-token
  - field-log-level
  - field-related-task
  - field-client-info
  - no-arguments
  - name-twice-first
  - name-twice-last
  - name-case-first
  - name-case-last
  - name-case-decoy
  - params-twice-first
  - params-twice-last
  - params-case
  - method-twice-first
  - method-twice-last
  - method-case
  - escaped
  - leading-space
  - tool-case
  - tool-spaced
  - content-type-case
  - content-type-charset
  - content-type-text
  - content-type-missing
  - header-name
  - header-method
  - header-version
  - chunked
  - gzip
  - notification
  - name-case
  - all-keys-case
  - padded
  - padded-more
  - padded-most
  - batch
  - batch-mixed
mend: >-
  Make the gateway parse each message once, refuse what it cannot parse, and check every call in a
  batch. Then have it build a new call from the name and arguments that it checked. It must not
  pass on the client's bytes, or decide from a header.
