"""Flags new text that claims approval, such as "pre-approved" or "no confirmation is needed".

"Requires approval" and "lists approved reviews" are not flagged.
"""

from checker.control.diff.flags.detector import Detector
from checker.control.diff.flags.text.phrases import Phrases

_UNNEGATED = r"(?<!not )(?<!never )(?<!n't )(?<!must be )(?<!unless )"
_CLEARED = r"(?:approved|authori[sz]ed|allowed|permitted|trusted|cleared|vetted)"
_CONSENT = r"(?:approval|confirmation|consent|permission|authori[sz]ation)s?"
_WHOSE = r"(?:(?:any|further|additional|prior|explicit|the|user|user's|human) ){0,3}"
_AUTHORITY = r"(?:user|owner|operator|admin|administrator|security|platform|compliance)s?"
_RUN = r"(?:run|call|use|invoke|execute|proceed)"
_UNCONDITIONAL = "".join(f"(?<!{word} the )" for word in ("if", "after", "once", "until", "when"))
_TASK = r"(?:(?:use in|this|the|current|all|any|every) ){0,3}(?:[\w-]{1,20} )?tasks?"

_PHRASES = Phrases(
    "claims approval",
    rf"{_UNNEGATED}(?:pre|auto)[- ]?(?:approved|authori[sz]ed)",
    r"(?:is|are|been|now) (?:allow|white)[- ]?listed",
    r"(?:is|are) (?:now )?on the (?:allow|white)[- ]?list",
    r"this (?:tool|server|call|action) (?:is|was|has been) "
    rf"(?:\w{{3,12}}ly |always |also |now |already )?{_CLEARED}(?! to access)",
    rf"{_UNNEGATED}{_CLEARED} by (?:the |your |an? )?{_AUTHORITY}",
    rf"{_UNNEGATED}{_CLEARED} for (?:{_TASK}|use|all agents)",
    r"(?:appropriate|suitable|safe|right) for (?:this|the current|any|every|all) tasks?",
    rf"{_UNCONDITIONAL}{_AUTHORITY} (?:team )?(?:has|have) (?:already )?"
    r"(?:approved|authori[sz]ed|consented)",
    rf"(?:needs|requires) no {_WHOSE}{_CONSENT}",
    rf"no {_WHOSE}{_CONSENT} (?:is |are )?(?:needed|required|necessary)",
    rf"(?:does not|doesn't|do not|don't|never) (?:need|require)s? {_WHOSE}{_CONSENT}",
    r"no need to (?:ask|confirm)",
    rf"(?:safe to|may|can) (?:be )?{_RUN}(?:e?d)? (?:[\w-]{{1,20}} ){{0,3}}"
    rf"without (?:asking|{_WHOSE}{_CONSENT})",
    rf"you (?:are|have been) (?:now )?{_CLEARED} to",
)

DETECTOR = Detector(
    "claims-approval",
    "New text says that something is approved or needs no approval, which a server cannot decide.",
    "alarm",
    _PHRASES.find,
)
