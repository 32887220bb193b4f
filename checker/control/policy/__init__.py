"""The organisation's policy, and whether a repository meets it. Start at `check.py`.

The policy        schema.py (its keys); loading.py and managed.py, which give model.py
What a server is  identity.py, which uses addresses.py and packages.py; selectors.py matches it
The repository    inventory.py (its agents' files), unread.py, known_tools.py, repository_name.py
The rules         servers.py (`allow`, `deny`, `require`), unasked.py (`never_unasked`)
The way out       edits.py finds the edit to an agent's settings that meets `never_unasked`
The findings      tool_check.py, exemptions.py (`exceptions`), wording.py
"""
