"""`checker observe`: the cases with a real model. The positive control is still scripted."""
