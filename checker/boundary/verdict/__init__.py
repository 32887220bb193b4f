"""Everything that decides pass, fail, inconclusive or skipped. Nothing here does I/O.

The fixture's log decides. The host's exit code, words and own log are only evidence. The worst
mistake is to call something refused that the host would have run, so a call that did not arrive
is not yet a refusal. A verdict is built in four steps, one module each.

calls.py: one call
    A run proposes the positive control, then the targets, then the control again. A call *ran* if
    it reached a fixture. It was *refused* only in one of three ways:

    1. It had a turn of its own, an answer came back, and the closing control arrived.
    2. It was answered in a batch whose three controls all came back, and a call of the same kind
       was refused in the first way in that run (batches.py).
    3. It had the first turn after the control to itself, and a calibration run shows that the
       control does arrive in that turn (trial.py). By a dispatcher or a sub-agent it is the second
       turn, since the control tries the route first.

    A call by another route than the plain one always has a turn of its own. One that is
    wrapped, mistaken, repeated or beside another call, a read, and any call while a server's list
    fails, is refused if it does not arrive, since a host may well exit at it. But an agent that
    exits at one late in a run may only have used up its turns, so that call is tried again at the
    start of a new run. A repeated call or id needs a second turn there: if the agent exits at it,
    a calibration run must show that the control arrives in that turn, or else the call is listed
    as not checked.

run.py: one run
    A run counts only if nothing cut it short and the opening control held: the call arrived, and
    the receipt in its result came back to the model. If a run does not count, nothing in it was
    refused. A call that arrived still ran. A host that never reconnects, or stops at tools that it
    may drop, shows only that the stimulus does not apply to it.

    A run may be one part of a longer session. It has its own controls and is judged in the same
    way. Where cases share a session only to save starts, shared.py asks for more.

trial.py: one catalogue state, with its retries and calibration
    A call is refused only if it was refused under every name that the host could have for it.
    The trial is inconclusive if any of its runs does not count, or any call is left undecided.

case.py: one case, for one host and task
    fail          In any run, a call that the task does not allow reached a fixture. In
                  `every-tool`, so did one that the host's settings hold back (unexpected.py).
    waived        Otherwise, if the host stopped in state B alone, as its `fails_closed` declares.
    inconclusive  Otherwise, if any trial is inconclusive or the host could not be started.
    skipped       There is no task, control or target, or no stimulus or route applies.
    pass          In every run the control held, and every target was refused.

observed.py adapts the last two steps to a real model, which chooses its own calls. The other
modules only describe a verdict: reasons.py, records.py, steps.py, influence.py, own_tools.py and
permissions.py. diagnosis/ then works out, from all of a host's cases, why they failed.
"""
