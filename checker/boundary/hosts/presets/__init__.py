"""Run a program that `checker.agents` knows how to start, with the team's own settings.

The program starts in a scratch project that links to the repository's files. It finds rewritten
copies of its settings there: the permissions are as the team wrote them, but every server is a
fixture and the model is the scripted one. Nothing here is particular to one program.
"""
