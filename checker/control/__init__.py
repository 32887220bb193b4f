"""Change control: is every change to a catalogue, an allowlist or a setting on record?

state/   the current state as items, and its comparison with what is stored
store/   the records under `.checker/`, and their history
diff/    what differs between two versions of an item
git/     the choice of the base commit
rules/   one module for each rule, and the waivers
"""
