"""What to try: the cases, and the tools that play their roles.

A case goes from its file to the runs that test it in four steps.

Reading a case
    case_file.py has the keys, contradictions.py checks them, and loading.py finds the files.

What a case can name
    stimuli.py changes what the servers say. routes.py sends a call other than plainly, with the
    routes of mistakes.py and wrappings.py. pieces.py splits a stimulus, and puts it into words.

Planning it for one host and task
    planning.py is the entry, and sequences.py plans a case with `steps`. roles.py chooses the
    tools, with host_traits.py, listed.py and wider.py. trials.py holds the plan.

From a plan to runs
    runspec.py says what one run does. sharing.py chooses the trials that share a start of the
    host, and merging.py joins their catalogues.
"""
